package judge

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

func interactive(part event.Process) bool {
	return part.Match.Validator != nil && part.Match.Validator.Interactive
}

// channel is a pipe between two sandboxes, with a spare copy of each end. Until
// we close the spares neither side can tell that the other has gone, so the
// order in which they end is that of cause and effect.
type channel struct{ read, write, spareRead, spareWrite *os.File }

func (c *channel) open() (err error) {
	if c.read, c.write, err = os.Pipe(); err != nil {
		return err
	}
	spare := func(f *os.File) *os.File {
		fd, failed := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		err = errors.Join(err, failed)
		return os.NewFile(uintptr(fd), f.Name())
	}
	c.spareRead, c.spareWrite = spare(c.read), spare(c.write)
	return err
}

func (c *channel) close() {
	_, _, _, _ = c.read.Close(), c.write.Close(), c.spareRead.Close(), c.spareWrite.Close()
}

// interact runs the program of spec in conversation with its validator.
func (t *trial) interact(ctx context.Context, spec sandbox.Spec) ([]sandbox.Exit, *ruling, error) {
	s, err := t.convene(ctx, t.Processes[0], answers(t.Processes[0])[0])
	if err != nil {
		return nil, nil, err
	}
	var questions, replies channel
	defer questions.close()
	defer replies.close()
	if err := errors.Join(questions.open(), replies.open()); err != nil {
		return nil, nil, err
	}
	program, validator := &spec.Processes[0], &s.spec.Processes[0]
	program.Stdin, program.Input, program.Output = "", replies.read, questions.write
	validator.Input, validator.Output = questions.read, replies.write
	// If each waits for the other, it is the program that runs out of time.
	s.spec.Limits.Wall = s.spec.Limits.CPU + cmp.Or(spec.Limits.Wall, 3*spec.Limits.CPU) + time.Minute

	var (
		ended    atomic.Int32
		wait     sync.WaitGroup
		r        *ruling
		judgeErr error
	)
	wait.Go(func() {
		r, judgeErr = s.run(ctx, t.work)
		if first := ended.Add(1) == 1; r != nil {
			r.first = first
		}
		_ = replies.spareWrite.Close()
		if r != nil && r.accepted {
			_, _ = io.Copy(io.Discard, questions.spareRead) // a last newline must not raise SIGPIPE
		}
		_ = questions.spareRead.Close()
	})
	result, err := t.work.Run(ctx, spec)
	ended.Add(1)
	_ = questions.spareWrite.Close()
	_, _ = io.Copy(io.Discard, replies.spareRead) // nor must a reply that nobody waited for
	wait.Wait()
	return result.Exits, r, errors.Join(err, judgeErr)
}
