package kafkatest

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/scoreline/scoreline/internal/stream/tlsconf/tlstest"
	"github.com/scoreline/scoreline/internal/testkit/kafkabroker"
)

// The user that the broker knows, under every mechanism.
const (
	User     = "scorer"
	Password = "open-sesame-42" //nolint:gosec // It opens only a test's own broker.
)

var identity = sync.OnceValue(tlstest.New)

// Secured holds the guarded ports of the broker that Broker returns.
type Secured struct {
	// Mutual wants TLS with a client certificate.
	Mutual string
	// Login wants TLS, and PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
	Login string
	// BareLogin wants SCRAM-SHA-256 or SCRAM-SHA-512, without TLS.
	BareLogin string
	// CA, Cert and Key name the files of a client that the broker trusts.
	CA, Cert, Key string
}

// Secure starts the broker if need be, and returns its guarded ports.
func Secure(tb testing.TB) Secured {
	tb.Helper()
	ports := start(tb).Listeners
	if err := enrolled(); err != nil {
		tb.Fatal(err)
	}
	s := Secured{Mutual: ports["MUTUAL"], Login: ports["LOGIN"], BareLogin: ports["BARE"]}
	s.CA, s.Cert, s.Key = identity().Files(tb)
	return s
}

func brokerConfig() kafkabroker.Config {
	const modules = "org.apache.kafka.common.security."
	id, oneLine := identity(), strings.NewReplacer("\n", `\n`).Replace
	properties := []string{
		"ssl.keystore.type=PEM",
		"ssl.keystore.key=" + oneLine(id.Key),
		"ssl.keystore.certificate.chain=" + oneLine(id.Cert),
		"ssl.truststore.type=PEM",
		"ssl.truststore.certificates=" + oneLine(id.CA),
		"listener.name.mutual.ssl.client.auth=required",
		"sasl.enabled.mechanisms=SCRAM-SHA-256,SCRAM-SHA-512",
		"listener.name.login.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
		fmt.Sprintf("listener.name.login.plain.sasl.jaas.config=%splain.PlainLoginModule required user_%s=%q;", modules, User, Password),
	}
	for _, name := range []string{"login.scram-sha-256", "login.scram-sha-512", "bare.scram-sha-256", "bare.scram-sha-512"} {
		properties = append(properties, "listener.name."+name+".sasl.jaas.config="+modules+"scram.ScramLoginModule required;")
	}
	return kafkabroker.Config{
		Listeners:  map[string]string{"MUTUAL": "SSL", "LOGIN": "SASL_SSL", "BARE": "SASL_PLAINTEXT"},
		Properties: properties,
	}
}

var enrolled = sync.OnceValue(func() error {
	broker, _ := shared()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := enrol(ctx, broker, kafka.ScramMechanismSha256, sha256.New, scram.SHA256); err != nil {
		return err
	}
	return enrol(ctx, broker, kafka.ScramMechanismSha512, sha512.New, scram.SHA512)
})

// enrol returns once the user can sign in with one kind of SCRAM.
func enrol(ctx context.Context, broker *kafkabroker.Broker, kind kafka.ScramMechanism, digest func() hash.Hash, algorithm scram.Algorithm) error {
	const iterations = 4096
	salt := []byte(rand.Text())
	salted, err := pbkdf2.Key(digest, Password, salt, iterations, digest().Size())
	if err != nil {
		return err
	}
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	admin := &kafka.Client{Addr: kafka.TCP(broker.Addr), Transport: transport}
	response, err := admin.AlterUserScramCredentials(ctx, &kafka.AlterUserScramCredentialsRequest{
		Upsertions: []kafka.UserScramCredentialsUpsertion{{Name: User, Mechanism: kind, Iterations: iterations, Salt: salt, SaltedPassword: salted}},
	})
	if err == nil {
		err = response.Results[0].Error
	}
	if err != nil {
		return fmt.Errorf("add the SCRAM user: %w", err)
	}
	mechanism, err := scram.Mechanism(algorithm, User, Password)
	if err != nil {
		return err
	}
	return backoff.Retry(func() error {
		conn, err := (&kafka.Dialer{SASLMechanism: mechanism}).DialContext(ctx, "tcp", broker.Listeners["BARE"])
		if err != nil {
			return err
		}
		return conn.Close()
	}, backoff.WithContext(backoff.NewConstantBackOff(50*time.Millisecond), ctx))
}
