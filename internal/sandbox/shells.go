package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// ErrFull is why shells end that have passed the limit of disk space or files.
var ErrFull = errors.New("the sandbox's folders are full")

// Shells is a sandbox that stays open, and starts a program on a new terminal each time it is asked.
// It is safe for concurrent use.
type Shells struct {
	// asking keeps each answer with its request.
	asking sync.Mutex
	socket *net.UnixConn
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// Shells opens a sandbox for the spec's one process, which does not start until Start is called.
// It lasts until Close, the end of ctx or the wall limit, and must be closed. It is never unconfined.
func (s *Sandbox) Shells(ctx context.Context, spec Spec) (*Shells, error) {
	if !s.Confined() || spec.Bare || len(spec.Processes) != 1 {
		return nil, errors.New("shells need a full sandbox, and one program")
	}
	spec.Limits = spec.Limits.withDefaults()
	if err := spec.check(); err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	ours, theirs, err := packetPair()
	if err != nil {
		return nil, err
	}
	sh := &Shells{socket: ours, done: make(chan struct{})}
	ctx, sh.cancel = context.WithCancel(ctx)
	spec.shells, spec.roomApart = theirs, spec.Room.Source != ""
	go func() {
		defer close(sh.done)
		defer theirs.Close()
		// It takes no share of the machine, or a re-run would wait for as long as somebody types.
		switch result, _, err := s.attempt(ctx, spec); {
		case err == nil && result.Exits[0].Exceeded.OfFiles():
			sh.err = ErrFull
		case !errors.Is(err, context.Canceled):
			sh.err = err
		}
	}()
	return sh, nil
}

// Start runs the program once more. When it ends, so do its jobs; a daemon may last until Close.
func (sh *Shells) Start() (*PTY, error) {
	sh.asking.Lock()
	defer sh.asking.Unlock()
	_ = sh.socket.SetDeadline(time.Now().Add(3 * grace))
	_, _ = sh.socket.Write([]byte{1}) // a failure shows below
	switch master, refusal := receiveFile(sh.socket, "terminal"); {
	case master != nil:
		return &PTY{master}, nil
	case refusal != "":
		return nil, fmt.Errorf("%w a shell: %s", ErrCannotStart, refusal)
	}
	return nil, cmp.Or(sh.Close(), errors.New("the sandbox has ended"))
}

// Done is closed once the sandbox has ended, with all of its processes.
func (sh *Shells) Done() <-chan struct{} { return sh.done }

// Close ends the sandbox and waits for that. It returns ErrFull or any fault of ours, at each call.
func (sh *Shells) Close() error {
	sh.cancel()
	<-sh.done
	_ = sh.socket.Close()
	return sh.err
}

// PTY is the keyboard and screen of one program. Reading fails once the program has ended, and closing hangs up.
type PTY struct{ *os.File }

// Resize sets the size in characters, and tells the program.
func (p *PTY) Resize(columns, rows uint16) error {
	raw, err := p.SyscallConn()
	if err != nil {
		return err
	}
	failed := raw.Control(func(fd uintptr) {
		err = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: columns, Row: rows})
	})
	return cmp.Or(failed, err)
}
