package terminal

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestOnlyOurOwnFreshTokensOpenATerminal(t *testing.T) {
	server, err := New(Config{Dir: t.TempDir()})
	want.NoError(t, err)
	stranger, err := New(Config{Dir: t.TempDir()})
	want.NoError(t, err)
	token, expires, err := server.Mint(Claims{Student: "ada", SessionID: "s"})
	want.NoError(t, err)
	claims, err := server.Verify(token)
	want.NoError(t, err)
	want.Equal(t, claims, Claims{Student: "ada", SessionID: "s", Panes: MaxPanes, Expires: float64(expires.Unix())})
	_, err = stranger.Verify(token)
	want.Error(t, err, "not signed")

	padded := base64.URLEncoding.EncodeToString
	signed := func(content string) string {
		return padded([]byte(content)) + "." + padded(server.sign(padded([]byte(content))))
	}
	claims, err = server.Verify(signed(`{"exp":9e9,"panes":99}`))
	if err != nil || claims.Panes != MaxPanes || claims.SessionID == "" {
		t.Errorf("a token with no session and many panes gives %+v, %v", claims, err)
	}
	_, signature, _ := strings.Cut(token, ".")
	for token, refusal := range map[string]string{
		padded([]byte(`{"exp":9e9}`)) + "." + signature: "not signed",
		signed(`{"exp":1}`):                             "expired",
		signed(`{}`):                                    "expired",
		signed(`[`):                                     "cannot be read",
	} {
		_, err := server.Verify(token)
		want.Error(t, err, refusal)
	}
}
