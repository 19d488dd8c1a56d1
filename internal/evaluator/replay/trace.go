package replay

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// An event is a line of the tracer's log.
type event struct {
	kind   uint32
	task   uint32
	fields []string
}

// The kinds of event, with their fields. What was at a path is "file", "folder", "link" or "".
const (
	started  = 'F' // parent
	executed = 'X' // program, folder, stdout, stderr, arguments, environment
	ended    = 'E' // "failed" or ""
	read     = 'R' // path, path as spelled, number of a copy
	looked   = 'L' // path, path as spelled, what was there
	wrote    = 'W' // path, what was there
	renamed  = 'N' // old path, what was there, new path, what was there
	linked   = 'H' // the same
	removed  = 'U' // path, what was there
	created  = 'C' // path, what is there
	piped    = 'P' // a pipe or a descriptor was opened by name
	debugged = 'T' // ptrace was called, which cannot work under the tracer
	blinded  = 'B' // why something was missed
	finished = 'Z'
)

var fieldCounts = map[uint32]uint32{started: 1, executed: 6, ended: 1, read: 3, looked: 3, wrote: 2, renamed: 4, linked: 4, removed: 2, created: 2, blinded: 1}

const maxFieldBytes = 16 << 20

var errDamagedLog = errors.New("the tracer's log is damaged")

// readLog passes on each event, and fails unless the log is whole.
func readLog(name string, take func(event)) error {
	file, err := os.OpenInRoot(filepath.Dir(name), filepath.Base(name))
	if err != nil {
		return err
	}
	defer file.Close()
	in := bufio.NewReader(file)
	for {
		var head [3]uint32
		if binary.Read(in, binary.NativeEndian, head[:]) != nil || head[2] != fieldCounts[head[0]] {
			return errDamagedLog
		}
		e := event{kind: head[0], task: head[1]}
		if e.kind == finished {
			return nil
		}
		for range head[2] {
			var size uint32
			if binary.Read(in, binary.NativeEndian, &size) != nil || size > maxFieldBytes {
				return errDamagedLog
			}
			field := make([]byte, size)
			if _, err := io.ReadFull(in, field); err != nil {
				return errDamagedLog
			}
			e.fields = append(e.fields, string(field))
		}
		take(e)
	}
}

// Touched returns the files that a traced command read, and the paths that it changed.
func Touched(log string) (used map[string]bool, changed []string, err error) {
	used = map[string]bool{}
	var missed error
	err = readLog(log, func(e event) {
		switch e.kind {
		case read:
			used[e.fields[0]] = true
		case wrote, removed, created:
			changed = append(changed, e.fields[0])
		case renamed, linked:
			used[e.fields[0]], changed = true, append(changed, e.fields[2])
		case blinded, debugged:
			missed = cannot("the command cannot be followed")
		}
	})
	return used, changed, errors.Join(err, missed)
}
