//go:build linux

package chaos

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/testkit/kafkabroker"
)

const brokerCount = 3

// brokers are known by their index, which is also that of their address in the proxy.
type brokers struct {
	t       *testing.T
	disks   disks
	proxy   *proxy
	logs    string
	cluster *kafkabroker.Cluster
	running [brokerCount]*kafkabroker.Broker
}

func launchBrokers(t *testing.T, disks disks, proxy *proxy, logs string) *brokers {
	cluster, err := kafkabroker.NewCluster(t.Context(), brokerCount)
	check(t, err)
	b := &brokers{t: t, disks: disks, proxy: proxy, logs: logs, cluster: cluster}
	var targets []string
	for index := range brokerCount {
		b.launch(index)
		t.Cleanup(func() { b.kill(index) })
		targets = append(targets, cluster.Addr(index))
	}
	proxy.connect(targets...)
	return b
}

func (b *brokers) folder(index int) string {
	return filepath.Join(b.disks.disk(brokerDisk(index)), "data")
}

// launch does not wait, so other faults strike while the broker starts and catches up.
func (b *brokers) launch(index int) {
	broker, err := b.cluster.Launch(b.t.Context(), index, b.folder(index), b.proxy.addrs[index],
		"group.min.session.timeout.ms=1000",
		"broker.session.timeout.ms=3000", // how long a dead broker keeps its partitions
	)
	check(b.t, err)
	b.running[index] = broker
}

// kill also keeps what the broker has said.
func (b *brokers) kill(index int) {
	b.running[index].Kill()
	said, _ := os.ReadFile(filepath.Join(b.folder(index), "broker.log")) // a lost broker has none
	log, err := os.OpenFile(filepath.Join(b.logs, brokerDisk(index)+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(b.t, err)
	defer log.Close()
	_, err = log.Write(said)
	check(b.t, err)
}

// failure is nil while the broker runs.
func (b *brokers) failure(index int) error {
	moment, cancel := context.WithTimeout(b.t.Context(), time.Millisecond)
	defer cancel()
	return b.running[index].Wait(moment)
}

// awaitWhole comes before each fault of a broker's, as Kafka promises nothing if two are lost.
func (b *brokers) awaitWhole() {
	var lack error
	defer func() {
		if lack != nil {
			b.t.Log(lack)
		}
	}()
	eventually(b.t, "three brokers hold every partition", func() bool {
		for index := range brokerCount {
			check(b.t, b.failure(index))
		}
		lack = b.cluster.Whole(b.t.Context())
		return lack == nil || !lasts(b.t.Context(), 200*time.Millisecond)
	})
}
