package sandbox

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

// connect opens the supervisor's descriptors, in the order that it expects.
func (l *launch) connect(spec Spec) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	l.hand(r)
	l.control = w
	if l.report, w, err = os.Pipe(); err != nil {
		return err
	}
	l.hand(w)
	l.captures = make([][2]capture, len(spec.Processes))
	for i, p := range spec.Processes {
		stdin, stdout := p.Input, p.Output
		allowReopening(stdin)
		allowReopening(stdout)
		if stdin == nil {
			if stdin, err = openInput(p.Stdin); err != nil {
				return err
			}
		}
		l.hand(stdin)
		if stdout == nil {
			if stdout, err = l.listen(i, 0, spec.Limits); err != nil {
				return err
			}
		}
		l.hand(stdout)
		stderr := stdout
		if !p.MergeOutput {
			if stderr, err = l.listen(i, 1, spec.Limits); err != nil {
				return err
			}
		}
		l.hand(stderr)
	}
	return nil
}

// allowReopening lets a payload of another user open its pipe again, as /dev/stdout for one.
func allowReopening(f *os.File) {
	if info, err := f.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		_ = f.Chmod(0o666)
	}
}

// listen returns a pipe that feeds one capture of a process.
func (l *launch) listen(process, stream int, limits Limits) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	allowReopening(w)
	c := &l.captures[process][stream]
	*c = capture{pipe: r, limit: int(limits.OutputBytes), trim: limits.TrimOutput}
	l.cleanups = append(l.cleanups, r.Close)
	l.readers.Go(func() {
		if _, _ = io.Copy(c, r); c.flooded {
			_, _ = l.control.Write(supervisor.Number(process))
		}
	})
	return w, nil
}

// drain waits for the end of all output. Unless the supervisor ended the tree, some of it may still hold a pipe.
func (l *launch) drain(treeEnded bool) {
	patience := time.Second
	if treeEnded {
		patience = grace
	}
	for i := range l.captures {
		for stream := range l.captures[i] {
			_ = l.captures[i][stream].pipe.SetReadDeadline(time.Now().Add(patience))
		}
	}
	l.readers.Wait()
}

// capture keeps the first limit bytes of a stream or, if it trims, that many from its two ends.
type capture struct {
	pipe          *os.File
	limit, total  int
	trim, flooded bool
	head, tail    []byte
}

func (c *capture) Write(p []byte) (int, error) {
	c.total += len(p)
	room := min(len(p), c.limit-len(c.head))
	c.head = append(c.head, p[:room]...)
	if room < len(p) && !c.trim {
		c.flooded = true
		return room, io.ErrShortWrite
	}
	if c.tail = append(c.tail, p[room:]...); len(c.tail) > c.limit {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.limit/2:]...)
	}
	return len(p), nil
}

func (c *capture) bytes() []byte {
	if !c.trim || c.total <= c.limit {
		return c.head
	}
	half := c.limit / 2
	end := slices.Concat(c.head[half:], c.tail)
	return slices.Concat(c.head[:half], fmt.Appendf(nil, "\n[%d bytes left out]\n", c.total-2*half), end[len(end)-half:])
}
