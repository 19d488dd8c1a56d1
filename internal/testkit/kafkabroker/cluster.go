package kafkabroker

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
)

// replication is the listener on which brokers copy from each other.
const replication = "REPLICATION"

// clusterHost is not 127.0.0.1, where any outgoing connection could take the
// port of a broker that is down. Linux answers on all of 127.0.0.0/8.
const clusterHost = "127.0.0.2"

// Cluster is the addresses of several brokers, each of which is also a controller.
// A majority must run for any to serve.
type Cluster struct {
	// nodes holds each broker's addresses, by listener.
	nodes []map[string]string
}

// NewCluster picks the addresses, and starts nothing.
func NewCluster(ctx context.Context, size int) (*Cluster, error) {
	c := &Cluster{}
	for range size {
		addrs := map[string]string{}
		for _, name := range []string{clients, controller, replication} {
			held, err := new(net.ListenConfig).Listen(ctx, "tcp", clusterHost+":0")
			if err != nil {
				return nil, err
			}
			defer held.Close()
			addrs[name] = held.Addr().String()
		}
		c.nodes = append(c.nodes, addrs)
	}
	return c, nil
}

// Addr is where the broker of this index listens for clients.
func (c *Cluster) Addr(index int) string { return c.nodes[index][clients] }

// Launch starts a broker on a folder that is empty or its own, and does not wait for
// it. Clients are told to find it at advertised. Stopping it is like a crash.
func (c *Cluster) Launch(ctx context.Context, index int, dir, advertised string, properties ...string) (*Broker, error) {
	addrs := c.nodes[index]
	var voters, listeners, mapping []string
	for i, node := range c.nodes {
		voters = append(voters, fmt.Sprintf("%d@%s", i+1, node[controller]))
	}
	for name, addr := range addrs {
		listeners, mapping = append(listeners, name+"://"+addr), append(mapping, name+":PLAINTEXT")
	}
	settings := []string{
		fmt.Sprint("node.id=", index+1),
		"controller.quorum.voters=" + strings.Join(voters, ","),
		"listeners=" + strings.Join(listeners, ","),
		"listener.security.protocol.map=" + strings.Join(mapping, ","),
		"advertised.listeners=" + clients + "://" + advertised + "," + replication + "://" + addrs[replication],
		"inter.broker.listener.name=" + replication,
		fmt.Sprint("offsets.topic.replication.factor=", len(c.nodes)),
		fmt.Sprint("min.insync.replicas=", len(c.nodes)/2+1),
	}
	return launch(ctx, dir, crash, addrs, slices.Concat(settings, properties))
}

// Whole returns nil if every broker is up and holds an in-sync replica of every
// partition, as each of them sees it, and consumer groups can be served.
func (c *Cluster) Whole(ctx context.Context) error {
	for index := range c.nodes {
		if err := c.wholeAt(ctx, c.Addr(index)); err != nil {
			return fmt.Errorf("broker %d: %w", index+1, err)
		}
	}
	return serveGroups(ctx, c.Addr(0))
}

func (c *Cluster) wholeAt(ctx context.Context, addr string) error {
	conn, err := kafka.DialContext(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(requestPatience)); err != nil {
		return err
	}
	if brokers, err := conn.Brokers(); err != nil {
		return err
	} else if len(brokers) < len(c.nodes) {
		return fmt.Errorf("only %d brokers are up", len(brokers))
	}
	partitions, err := conn.ReadPartitions()
	for _, p := range partitions {
		if len(p.Isr) < len(c.nodes) {
			return fmt.Errorf("partition %d of %s has %d of %d replicas in sync", p.ID, p.Topic, len(p.Isr), len(p.Replicas))
		}
	}
	return err
}
