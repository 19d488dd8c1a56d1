// Package tlsconf makes a client's TLS settings from files, and finds out why a
// server will not talk under them.
package tlsconf

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"
)

// probeTimeout bounds the handshake of Diagnose.
const probeTimeout = 3 * time.Second

// Authorities reads a PEM file of the only certificate authorities to trust.
// With no file it returns nil, which stands for those of the system.
func Authorities(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, Unreadable(err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, nil
}

// Unreadable drops a file's name from an error if the "name" is itself PEM
// text, which could be a private key.
func Unreadable(err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok && strings.Contains(failure.Path, "-----") {
		return errors.New("give the name of a file, not its content")
	}
	return err
}

// Advice is how a user changes the TLS settings for one service.
type Advice struct {
	// On and Off are orders, such as "add --kafka-tls".
	On, Off string
	// CA is the flag that names the authorities.
	CA string
}

// Diagnose tries a handshake with a server that could not be used under config,
// which is nil for no TLS. It returns the cause if that lies in TLS, or else "".
// Errors alone cannot tell: most servers hang up on the wrong protocol without a word.
func Diagnose(ctx context.Context, address string, config *tls.Config, advice Advice) string {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return ""
	}
	defer conn.Close()
	trial := cmp.Or(config, &tls.Config{}).Clone()
	if trial.ServerName == "" {
		trial.ServerName, _, _ = net.SplitHostPort(address)
	}
	err = tls.Client(conn, trial).HandshakeContext(ctx)
	refusal, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	speaksTLS := err == nil || untrusted || Refused(err)
	switch {
	case config == nil && speaksTLS:
		return "the port expects TLS; " + advice.On
	case config == nil:
		return ""
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return "its certificate is signed by an unknown authority; name the right one with " + advice.CA
	case untrusted:
		return "its certificate is not valid: " + refusal.Err.Error()
	case !speaksTLS:
		return "the port does not answer in TLS; use the TLS port, or " + advice.Off
	}
	return ""
}

// Refused reports whether the server sent a TLS alert.
func Refused(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "remote error"
}
