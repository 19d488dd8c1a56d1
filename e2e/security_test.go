package e2e

import (
	"net/url"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/stream/tlsconf/tlstest"
	"github.com/scoreline/scoreline/internal/testkit/kafkatest"
)

// refused runs a command, with every log line on, that must fail for a cause and print no secret.
func (s *site) refused(status int, cause string, secrets []string, args ...string) {
	s.t.Helper()
	got := s.with("LOG_LEVEL=debug").exits(status, args...)
	wantText(s.t, got.stdout+got.stderr, cause)
	for _, secret := range secrets {
		if strings.Contains(got.stdout+got.stderr, secret) {
			s.t.Errorf("%q was printed:\n%s%s", secret, got.stdout, got.stderr)
		}
	}
}

func TestWrongKafkaSettingsAreNamedAndSecretsAreNot(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	s, kafka, secrets := newSite(t).onKafka(), kafkatest.Secure(t), []string{secret}
	login := s.with("SCORELINE_KAFKA="+kafka.Login, "SCORELINE_KAFKA_CA="+kafka.CA, "SCORELINE_KAFKA_SASL=PLAIN",
		"SCORELINE_KAFKA_USER=ann", "SCORELINE_KAFKA_PASSWORD="+secret)
	login.refused(1, `refused the user "ann" or the password`, secrets, "serve")
	login.refused(0, "--kafka-sasl", secrets, "serve", "--help")
	login.refused(2, "--kafka-sasl must be plain", secrets, "serve", "--kafka-sasl", "gssapi")
	login.with("SCORELINE_KAFKA_SASL=").refused(2, "needs --kafka-sasl", secrets, "serve")
	login.with("SCORELINE_KAFKA_PASSWORD=").refused(2, "$SCORELINE_KAFKA_PASSWORD", secrets, "serve")
	login.with("SCORELINE_KAFKA_PASSWORD="+secret+"\n").refused(2, "line break", secrets, "serve", "--kafka-sasl", "scram-sha-256")
	s.refused(1, "only host:port", secrets, "serve", "--kafka", "ann:"+secret+"@"+kafka.Login)
	s.refused(2, "go together", nil, "serve", "--kafka-cert", kafka.Cert)
	s.refused(1, "holds no PEM certificate", nil, "serve", "--kafka-ca", kafka.Key)
	s.with("SCORELINE_KAFKA_CERT="+kafka.Cert, "SCORELINE_KAFKA_KEY="+read(t, kafka.Key)).refused(1, "not its content", []string{"PRIVATE KEY"}, "serve")
	s.refused(1, "lower --replication", nil, "serve", "--replication", "3")
	s.refused(2, "--partitions must be from 1", nil, "serve", "--partitions", "-1")
	s.with("SCORELINE_KAFKA=").refused(2, "--only-wait needs", nil, "catch-up", "--only-wait")

	mutual := s.with("SCORELINE_KAFKA="+kafka.Mutual, "SCORELINE_KAFKA_TLS=true", "SCORELINE_KAFKA_CA="+kafka.CA,
		"SCORELINE_KAFKA_CERT="+kafka.Cert, "SCORELINE_KAFKA_KEY="+kafka.Key)
	mutual.run("tokens", "add", "--role", "organiser", "--partitions", "1")
	wantText(t, mutual.run("tokens", "list", "--partitions", "2").stderr, "keeps its 1 partitions")
	wantText(t, mutual.run("tokens", "list", "--replication", "3").stderr, "replication factor of 1, not 3")
}

func TestClickHouseOverTLS(t *testing.T) {
	t.Parallel()
	s, id := newSite(t), tlstest.New()
	web, native := nativeClickHouse(t)
	password, _ := web.User.Password()
	ca, _, _ := id.Files(t)
	otherCA, _, _ := tlstest.New().Files(t)
	secureWeb, secureNative := web, native
	secureWeb.Scheme, secureWeb.Host, secureNative.Host = "https", id.Front(t, web.Host), id.Front(t, native.Host)

	for _, dsn := range []url.URL{secureNative, secureWeb} {
		wantRows(t, s.rows(scoreCase("example-1", "--clickhouse", dsn.String(), "--clickhouse-ca", ca)...), expected(t, "example-1"))
	}
	change := func(dsn url.URL, old, to string) string { return strings.Replace(dsn.String(), old, to, 1) }
	for _, c := range []struct{ dsn, ca, cause string }{
		// The engine survives a wrong password only over HTTP.
		{change(secureWeb, password, "hunter2"), ca, `refused the user "writer" or the password`},
		{secureWeb.String(), otherCA, "unknown authority; name the right one with --clickhouse-ca"},
		{secureNative.String() + "?secure=true", "", "unknown authority"},
		{secureNative.String(), "", "expects TLS; add ?secure=true"},
		{change(secureWeb, "https", "http"), "", "expects TLS; start the DSN with https://"},
		{change(web, "http", "https"), ca, "does not answer in TLS"},
		{change(web, "http", "clickhouse"), ca, "does not answer in TLS"},
		{web.String(), ca, "use https://"},
		{change(web, password, "hunter2/x"), "", "percent-encoded"},
		{change(web, password, "hunter2%"), "", "percent-encoded"},
	} {
		s.with("SCORELINE_CLICKHOUSE="+c.dsn, "SCORELINE_CLICKHOUSE_CA="+c.ca).refused(1, c.cause, []string{password, "hunter2"}, "contests")
	}
}
