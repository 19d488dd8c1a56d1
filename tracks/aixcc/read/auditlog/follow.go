package auditlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// pollInterval is how often a followed file is looked at. Unlike the kernel's
	// notifications, looking also works on network and container mounts.
	pollInterval = 20 * time.Millisecond
	// linger is how long a renamed file must be silent before it is let go, since
	// each of its writers moves to the new file in its own time.
	linger = time.Minute
	// overlapBytes is how much is read again to see that a file still holds it.
	overlapBytes = 4 << 10
)

// Follow feeds the lines of the named files, where "-" is stdin, from their
// start and as they grow. It waits for a file that does not exist, and follows
// the name through rotation. Pipes and compressed files are read to their end.
func Follow(ctx context.Context, paths []string, stdin io.Reader, round string, warn func(string, ...any)) *Feed {
	return newFeed(ctx, round, warn, func(emit emitter) error {
		// Each reader says how it ended. None is waited for after a failure.
		ended := make(chan error, len(paths))
		for _, path := range paths {
			go func() {
				if path == "-" {
					ended <- readLines("stdin", stdin, emit)
				} else {
					ended <- followName(ctx, path, warn, emit)
				}
			}()
		}
		for range paths {
			if err := <-ended; err != nil {
				return err
			}
		}
		return nil
	})
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// followName reads each file that comes to bear the name. They may overlap in
// time, which no score depends on.
func followName(ctx context.Context, path string, warn func(string, ...any), emit emitter) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		warn("%s does not exist; waiting for it", path)
	}
	var current fs.FileInfo
	for ; ctx.Err() == nil; _ = pause(ctx, pollInterval) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, current) {
			continue
		}
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if current, err = file.Stat(); err != nil {
			return errors.Join(err, file.Close())
		}
		if !current.Mode().IsRegular() || slices.Contains([]string{".gz", ".zst"}, strings.ToLower(filepath.Ext(path))) {
			return errors.Join(readLines(path, file, emit), file.Close())
		}
		go func(info fs.FileInfo) {
			if err := followFile(ctx, file, info, emit); err != nil {
				fail(err)
			}
		}(current)
	}
	return context.Cause(ctx)
}

// followFile starts again whenever the file is truncated.
func followFile(ctx context.Context, file *os.File, info fs.FileInfo, emit emitter) error {
	defer file.Close() //nolint:errcheck // only read
	for {
		t := &tail{ctx: ctx, file: file, info: info}
		if err := readLines(file.Name(), t, emit); err != nil || !t.truncated {
			return err
		}
	}
}

// tail reads a file as it grows, and ends when it is truncated or has been replaced.
type tail struct {
	ctx  context.Context
	file *os.File
	info fs.FileInfo

	offset    int64
	overlap   []byte // what lies just before offset
	buffer    []byte
	begun     bool
	truncated bool
	// unended is the last line, while it lacks its end and may be whole.
	unended []byte
	// endedEarly says that the next line end has been given already.
	endedEarly bool
}

func (t *tail) Read(p []byte) (int, error) {
	for idle := time.Duration(0); ; {
		fresh, err := t.look(len(p))
		if err != nil {
			return 0, err
		}
		if len(fresh) > 0 {
			if fresh = t.admit(fresh); len(fresh) > 0 {
				return copy(p, fresh), nil
			}
			continue
		}
		// A whole object cannot grow, so it need not wait for its line to end.
		if idle == pollInterval && bytes.HasSuffix(t.unended, []byte("}")) && jsontext.Value(t.unended).IsValid() {
			t.unended, t.endedEarly = nil, true
			return copy(p, "\n"), nil
		}
		if idle >= linger && t.replaced() {
			return 0, io.EOF
		}
		if err := pause(t.ctx, pollInterval); err != nil {
			return 0, err
		}
		idle += pollInterval
	}
}

// look returns what has been added. It goes by content, not size, since a file
// may be truncated and grow again between two looks.
func (t *tail) look(most int) ([]byte, error) {
	kept := len(t.overlap)
	t.buffer = slices.Grow(t.buffer[:0], kept+most)[:kept+most]
	n, err := t.file.ReadAt(t.buffer, t.offset-int64(kept))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("follow: %w", err)
	}
	if t.truncated = t.truncated || !bytes.HasPrefix(t.buffer[:n], t.overlap); t.truncated {
		return nil, io.EOF
	}
	t.offset += int64(n - kept)
	t.overlap = append(t.overlap[:0], t.buffer[max(0, n-overlapBytes):n]...)
	return t.buffer[kept:n], nil
}

// admit returns the part of what was added that the reader of lines is to see.
func (t *tail) admit(fresh []byte) []byte {
	if !t.begun { // a writer that kept its position through a truncation leaves a hole
		fresh = bytes.TrimLeft(fresh, "\x00")
		t.begun = len(fresh) > 0
	}
	if t.endedEarly {
		fresh = bytes.TrimLeft(fresh, "\r")
		t.endedEarly = len(fresh) == 0
		fresh = bytes.TrimPrefix(fresh, []byte("\n"))
	}
	if end := bytes.LastIndexByte(fresh, '\n'); end >= 0 {
		t.unended = append(t.unended[:0], fresh[end+1:]...)
	} else if len(t.unended) <= maxLineBytes {
		t.unended = append(t.unended, fresh...)
	}
	return fresh
}

// replaced reports that the name is now another file's, and that one is in use.
func (t *tail) replaced() bool {
	info, err := os.Stat(t.file.Name())
	return err == nil && !os.SameFile(info, t.info) && info.Size() > 0
}
