package terminal

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/scoreline/scoreline/schemas"
)

// tokenLife is how long a token of ours opens panes. Open panes outlast it.
const tokenLife = 2 * time.Minute

// Claims are what a token says, in autOScan's format. With a RunID, the submission is
// named as that service names it. Without one, Contest, Task and Student place it.
type Claims struct {
	RunID        string `json:"run_id,omitzero"`
	Contest      string `json:"contest,omitzero"`
	Task         string `json:"task,omitzero"`
	Student      string `json:"student"`
	SubmissionID string `json:"submission_id"`
	// SessionID is the same for the panes that share a sandbox.
	SessionID string `json:"session_id"`
	Panes     int    `json:"panes"`
	// Issuer is the hash of the API token that asked for this one, if any did.
	Issuer string `json:"issuer,omitzero"`
	// Expires is in Unix seconds.
	Expires float64 `json:"exp"`
}

// Mint returns a token that opens up to MaxPanes panes, and when it expires.
func (d *Server) Mint(claims Claims) (token string, expires time.Time, err error) {
	expires = time.Now().Add(tokenLife).Truncate(time.Second)
	claims.Panes, claims.Expires = MaxPanes, float64(expires.Unix())
	content, err := schemas.Marshal(claims)
	first := base64.RawURLEncoding.EncodeToString(content)
	return first + "." + base64.RawURLEncoding.EncodeToString(d.sign(first)), expires, err
}

// Verify returns the claims of a token that has our signature and has not expired.
func (d *Server) Verify(token string) (claims Claims, err error) {
	first, second, _ := strings.Cut(token, ".")
	if signature, err := decode(second); err != nil || !hmac.Equal(signature, d.sign(first)) {
		return claims, errors.New("the token was not signed with this server's key")
	}
	content, err := decode(first)
	if err == nil {
		err = schemas.Unmarshal(content, &claims)
	}
	switch {
	case err != nil:
		return claims, errors.Join(errors.New("the token cannot be read"), err)
	case claims.Expires <= float64(time.Now().Unix()):
		return claims, errors.New("the token has expired")
	case claims.SessionID == "":
		claims.SessionID = second
	}
	if claims.Panes < 1 || claims.Panes > MaxPanes {
		claims.Panes = MaxPanes
	}
	return claims, nil
}

func (d *Server) sign(text string) []byte {
	mac := hmac.New(sha256.New, []byte(d.Key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// decode takes base64url with or without padding.
func decode(text string) ([]byte, error) {
	return base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "="))
}
