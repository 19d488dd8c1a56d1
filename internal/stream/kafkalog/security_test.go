package kafkalog

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/tlsconf/tlstest"
	"github.com/scoreline/scoreline/internal/testkit/kafkatest"
)

func signIn(ca, mechanism, password string) Security {
	return Security{CA: ca, SASL: mechanism, User: kafkatest.User, Password: password}
}

func TestSecuredPortsCarryRecordsAndGroups(t *testing.T) {
	t.Parallel()
	ports := kafkatest.Secure(t)
	for name, c := range map[string]struct {
		broker   string
		security Security
	}{
		"client certificate": {ports.Mutual, Security{CA: ports.CA, Cert: ports.Cert, Key: ports.Key}},
		"PLAIN":              {ports.Login, signIn(ports.CA, "plain", kafkatest.Password)},
		"SCRAM-SHA-256":      {ports.Login, signIn(ports.CA, "SCRAM-SHA-256", kafkatest.Password)},
		"SCRAM-SHA-512":      {ports.Login, signIn(ports.CA, "scram-sha-512", kafkatest.Password)},
		"SCRAM without TLS":  {ports.BareLogin, signIn("", "scram-sha-256", kafkatest.Password)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg := config(t)
			cfg.Brokers, cfg.Security, cfg.Layout = []string{c.broker}, c.security, Layout{Partitions: 1, Replication: 1}
			log, records := open(t, cfg), logtest.Keyed("k", "v")
			logtest.Must(t, log.Append(t.Context(), records))
			logtest.Same(t, logtest.ReadAll(t, log, logtest.Topic), records)
			logtest.Must(t, logtest.Join(t, log, logtest.Topic).Claims(t, 1)[0].Commit(t.Context(), 1))
		})
	}
}

func TestOpenNamesTheWrongSecuritySetting(t *testing.T) {
	t.Parallel()
	const wrong = "hunter2"
	ports, plainPort := kafkatest.Secure(t), kafkatest.Broker(t)
	otherCA, otherCert, otherKey := tlstest.New().Files(t)
	var attempts sync.WaitGroup
	defer attempts.Wait()
	for _, c := range []struct {
		broker   string
		security Security
		want     string
	}{
		{ports.Login, signIn(ports.CA, "plain", wrong), "refused the user"},
		{ports.Login, signIn(ports.CA, "scram-sha-512", wrong), "refused the user"},
		{ports.BareLogin, signIn("", "plain", wrong), "does not offer PLAIN"},
		{plainPort, signIn("", "scram-sha-256", wrong), "does not use SASL"},
		{ports.Login, Security{CA: ports.CA}, "--kafka-sasl"},
		{ports.BareLogin, Security{}, "--kafka-sasl"},
		{ports.Login, signIn(otherCA, "plain", wrong), "unknown authority"},
		{ports.Login, Security{TLS: true}, "unknown authority"},
		{strings.Replace(ports.Login, "127.0.0.1", "localhost", 1), Security{CA: ports.CA}, "certificate is not valid"},
		{plainPort, Security{TLS: true}, "does not answer in TLS"},
		{ports.Login, signIn("", "scram-sha-256", wrong), "expects TLS"},
		{ports.Mutual, Security{CA: ports.CA}, "client certificate"},
		{ports.Mutual, Security{CA: ports.CA, Cert: otherCert, Key: otherKey}, "client certificate"},
	} {
		attempts.Go(func() {
			_, err := Open(t.Context(), Config{Brokers: []string{c.broker}, Security: c.security, Prefix: "p", Topics: []string{logtest.Topic}})
			if wantError(t, err, c.broker, c.want); err != nil && strings.Contains(err.Error(), wrong) {
				t.Errorf("the password is in %q", err)
			}
		})
	}
}

func TestThreeReplicasAskForTwoInSync(t *testing.T) {
	t.Parallel()
	for replicas, want := range map[int]bool{0: false, 2: false, 3: true} {
		entries := Layout{Replication: replicas}.topic("t", nil).ConfigEntries
		if got := slices.Contains(entries, kafka.ConfigEntry{ConfigName: "min.insync.replicas", ConfigValue: "2"}); got != want {
			t.Errorf("%d replicas give the settings %v", replicas, entries)
		}
	}
}
