package tlsconf_test

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/stream/tlsconf"
	"github.com/scoreline/scoreline/internal/stream/tlsconf/tlstest"
	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestDiagnoseNamesTheSettingAtFault(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	identity, plain := tlstest.New(), server.Listener.Addr().String()
	secure := identity.Front(t, plain)
	ca, _, _ := identity.Files(t)
	trusted, err := tlsconf.Authorities(ca)
	want.NoError(t, err)
	for _, c := range []struct {
		address string
		config  *tls.Config
		cause   string
	}{
		{plain, nil, ""},
		{secure, &tls.Config{RootCAs: trusted}, ""},
		{secure, nil, "expects TLS; turn it on"},
		{plain, &tls.Config{}, "or turn it off"},
		{secure, &tls.Config{}, "name the right one with --ca"},
		{secure, &tls.Config{RootCAs: trusted, ServerName: "other"}, "is not valid"},
	} {
		cause := tlsconf.Diagnose(t.Context(), c.address, c.config, tlsconf.Advice{On: "turn it on", Off: "turn it off", CA: "--ca"})
		if !strings.Contains(cause, c.cause) || c.cause == "" && cause != "" {
			t.Errorf("cause = %q, want %q", cause, c.cause)
		}
	}
}

func TestAKeyGivenForAFileNameIsNotQuoted(t *testing.T) {
	identity := tlstest.New()
	_, err := tlsconf.Authorities(identity.Key)
	want.Error(t, err, "not its content")
	_, _, key := identity.Files(t)
	_, err = tlsconf.Authorities(key)
	want.Error(t, err, "holds no PEM certificate")
}
