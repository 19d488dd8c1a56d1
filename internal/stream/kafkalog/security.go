package kafkalog

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/scoreline/scoreline/internal/stream/tlsconf"
)

// PasswordVariable holds the SASL password. It has no flag, since every user of
// a machine can read a command line.
const PasswordVariable = "SCORELINE_KAFKA_PASSWORD"

// Security says how every connection is encrypted and signed in.
type Security struct {
	// TLS is implied by CA and by Cert.
	TLS bool
	// CA, Cert and Key name PEM files. Without CA, the system's authorities are trusted.
	CA, Cert, Key string
	// SASL is plain, scram-sha-256 or scram-sha-512, in any letter case, or empty.
	SASL           string
	User, Password string
}

// Check says what is wrong with the settings, without reading any file.
func (s Security) Check() error {
	if (s.Cert == "") != (s.Key == "") {
		return errors.New("--kafka-cert and --kafka-key go together")
	}
	_, err := s.mechanism()
	return err
}

func (s Security) mechanism() (sasl.Mechanism, error) {
	name := strings.ToLower(s.SASL)
	algorithm, isSCRAM := map[string]scram.Algorithm{"scram-sha-256": scram.SHA256, "scram-sha-512": scram.SHA512}[name]
	switch {
	case name == "" && s.User+s.Password == "":
		return nil, nil
	case name == "":
		return nil, errors.New("a Kafka user or password needs --kafka-sasl: plain, scram-sha-256 or scram-sha-512")
	case name != "plain" && !isSCRAM:
		return nil, fmt.Errorf("--kafka-sasl must be plain, scram-sha-256 or scram-sha-512, not %q", s.SASL)
	case s.User == "" || s.Password == "":
		return nil, errors.New("--kafka-sasl needs --kafka-user, and the password in $" + PasswordVariable)
	case !isSCRAM:
		return plain.Mechanism{Username: s.User, Password: s.Password}, nil
	}
	mechanism, err := scram.Mechanism(algorithm, s.User, s.Password)
	if err != nil { // which quotes the password
		return nil, errors.New("the Kafka user or password has a character that SCRAM forbids, such as a line break")
	}
	return mechanism, nil
}

// tlsConfig returns nil for no TLS.
func (s Security) tlsConfig() (*tls.Config, error) {
	if !s.TLS && s.CA+s.Cert == "" {
		return nil, nil
	}
	authorities, err := tlsconf.Authorities(s.CA)
	if err != nil {
		return nil, fmt.Errorf("--kafka-ca: %w", err)
	}
	config := &tls.Config{RootCAs: authorities}
	if s.Cert != "" {
		pair, err := tls.LoadX509KeyPair(s.Cert, s.Key)
		if err != nil {
			return nil, fmt.Errorf("--kafka-cert and --kafka-key: %w", tlsconf.Unreadable(err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// secure sets up the transport, from which group members copy their settings.
func (l *Log) secure(s Security) (err error) {
	if l.transport.TLS, err = s.tlsConfig(); err != nil {
		return err
	}
	l.transport.SASL, err = s.mechanism()
	if l.transport.TLS == nil && strings.EqualFold(s.SASL, "plain") {
		l.logger.Warn("SASL PLAIN without TLS sends the Kafka password unencrypted; add --kafka-tls")
	}
	return err
}

// explain names the setting that keeps the brokers out of reach, if one does.
func (l *Log) explain(ctx context.Context, s Security, err error) error {
	if cause := l.cause(ctx, s, err); cause != "" && ctx.Err() == nil {
		return fmt.Errorf("cannot use Kafka at %s: %s", strings.Join(l.brokers, ","), cause)
	}
	return err
}

func (l *Log) cause(ctx context.Context, s Security, err error) string {
	switch {
	case errors.Is(err, kafka.SASLAuthenticationFailed):
		return fmt.Sprintf("it refused the user %q or the password; check --kafka-user, $%s and --kafka-sasl", s.User, PasswordVariable)
	case errors.Is(err, kafka.UnsupportedSASLMechanism):
		return fmt.Sprintf("the port does not offer %s; choose another --kafka-sasl", strings.ToUpper(s.SASL))
	case errors.Is(err, kafka.IllegalSASLState):
		return "the port does not use SASL; use the SASL port, or leave out --kafka-sasl"
	}
	advice := tlsconf.Advice{On: "add --kafka-tls", Off: "leave out --kafka-tls, --kafka-ca and --kafka-cert", CA: "--kafka-ca"}
	for _, broker := range l.brokers {
		if cause := tlsconf.Diagnose(ctx, broker, l.transport.TLS, advice); cause != "" {
			return cause
		}
	}
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	switch {
	case tlsconf.Refused(err):
		return fmt.Sprintf("it wants a client certificate that it trusts; check --kafka-cert and --kafka-key (%v)", errors.Unwrap(err))
	case hungUp && s.SASL == "" && l.transport.TLS != nil:
		return "it hung up, as a broker does that wants a sign-in or a client certificate; see --kafka-sasl and --kafka-cert"
	case hungUp && s.SASL == "":
		return "it hung up, as a broker does that wants a sign-in; check the port, and see --kafka-sasl"
	}
	return ""
}
