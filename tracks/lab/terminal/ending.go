package terminal

import (
	"errors"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/dustin/go-humanize/english"
)

// ending is why a pane closes, as its user is told. A close frame holds 123 bytes of reason.
type ending struct {
	status websocket.StatusCode
	reason string
}

func (e *ending) Error() string { return e.reason }

var (
	errExited   = over("The shell has exited.")
	errEnded    = over("The terminal was ended.")
	errRevoked  = &ending{websocket.StatusPolicyViolation, "The token that opened this terminal was revoked."}
	errStopping = &ending{websocket.StatusGoingAway, "The server is stopping."}
	errMissing  = &ending{websocket.StatusPolicyViolation, "There is no such lab submission, or it has no files."}
	errBadFrame = &ending{websocket.StatusUnsupportedData, `A text frame must be {"type": "resize", "cols", "rows"}, with sizes from 1 to 1000.`}
	errFilled   = &ending{websocket.StatusNormalClosure, "The terminal reached its limit of 1 GiB or 100,000 files."}
	errBroken   = &ending{websocket.StatusInternalError, "The sandbox or the shell failed. The server's log may say why."}
)

func over(format string, args ...any) error {
	return &ending{websocket.StatusNormalClosure, fmt.Sprintf(format, args...)}
}

func full(format string, args ...any) error {
	return &ending{websocket.StatusTryAgainLater, fmt.Sprintf(format, args...)}
}

// hangUp closes a socket with the reason, or as broken for any other error.
func hangUp(conn *websocket.Conn, why error) {
	e, known := errors.AsType[*ending](why)
	if !known {
		e = errBroken
	}
	_ = conn.Close(e.status, e.reason) // the other side may be gone
}

func spell(d time.Duration) string {
	if d%time.Minute == 0 {
		return english.Plural(int(d/time.Minute), "minute", "")
	}
	return d.String()
}
