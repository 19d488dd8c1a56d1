//go:build linux

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"
)

// kind is one way to go wrong. Its inject returns once the fault is over, and
// says what work it hit; it ends the test if it can hit none.
type kind struct {
	name string
	// weight is its share of a long run, in hundredths.
	weight    int
	fillsDisk bool
	inject    func(*trial, *rand.Rand) (hit string)
}

var kinds = []kind{
	{name: "kill a stage", weight: 24, inject: func(tr *trial, dice *rand.Rand) string { return tr.killServer(dice, pick(dice, dedup, grade, sink)) }},
	{name: "kill a worker", weight: 10, inject: func(tr *trial, dice *rand.Rand) string { return tr.killServer(dice, evaluate) }},
	{name: "kill the API", weight: 9, inject: func(tr *trial, dice *rand.Rand) string { return tr.killServer(dice, api) }},
	{name: "kill the broker", weight: 4, inject: (*trial).killBroker},
	{name: "kill ClickHouse", weight: 8, inject: (*trial).killEngine},
	{name: "freeze a process", weight: 14, inject: (*trial).freeze},
	{name: "cut off Kafka", weight: 11, inject: func(tr *trial, dice *rand.Rand) string {
		return tr.cut(dice, tr.kafka, pick(dice, api, dedup, evaluate, grade, sink))
	}},
	{name: "cut off ClickHouse", weight: 7, inject: func(tr *trial, dice *rand.Rand) string { return tr.cut(dice, tr.clickhouse, sink) }},
	{name: "fill ClickHouse's disk", weight: 6, fillsDisk: true, inject: (*trial).starveEngine},
	{name: "fill the blobs' disk", weight: 5, fillsDisk: true, inject: (*trial).starveBlobs},
	{name: "fill the broker's disk", weight: 2, fillsDisk: true, inject: (*trial).starveBroker},
}

// schedule has each kind once, then more of each by its weight, all shuffled.
func schedule(dice *rand.Rand, kinds []kind, count int) []kind {
	var deck []kind
	for _, k := range kinds {
		deck = append(deck, slices.Repeat([]kind{k}, k.weight)...)
	}
	plan := slices.Clone(kinds)
	for len(plan) < count {
		plan = append(plan, pick(dice, deck...))
	}
	dice.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	return plan[:count]
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func upTo(dice *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(dice.Int64N(int64(limit)))
}

// catch waits for a stage's next write to a service. If that is delivered, the
// service has a moment to begin it or to finish it, but the sender hears nothing.
func (tr *trial) catch(dice *rand.Rand, service *proxy, stage string, deliver bool) (w *write, hit string) {
	among := tr.running(stage)
	armed := &trap{deliver: deliver, caught: make(chan *write, 1), sender: func(a net.Addr) *process { return ownerOf(a, among) }}
	service.trap.Store(armed)
	select {
	case w = <-armed.caught:
	case <-time.After(patience):
		tr.t.Fatalf("%s has stopped writing", stage)
	}
	to := map[*proxy]string{tr.kafka: "Kafka", tr.clickhouse: "ClickHouse"}[service]
	if !deliver {
		return w, fmt.Sprintf("a write of %s on its way to %s", w.sender.name, to)
	}
	lasts(tr.t.Context(), upTo(dice, 5*time.Millisecond))
	return w, fmt.Sprintf("a write of %s that %s had not acknowledged", w.sender.name, to)
}

// serviceOf picks one that the stage writes to.
func (tr *trial) serviceOf(dice *rand.Rand, stage string) *proxy {
	if stage == sink {
		return pick(dice, tr.kafka, tr.clickhouse, tr.clickhouse)
	}
	return tr.kafka
}

func (tr *trial) killServer(dice *rand.Rand, stage string) string {
	w, hit := tr.catch(dice, tr.serviceOf(dice, stage), stage, pick(dice, true, false))
	w.sender.kill()
	w.lose()
	tr.startServer(w.sender.name)
	return hit
}

func (tr *trial) killBroker(dice *rand.Rand) string {
	w, hit := tr.catch(dice, tr.kafka, pick(dice, api, dedup, evaluate, grade), true)
	tr.broker.Kill()
	tr.kafka.cut()
	w.lose()
	tr.startBroker()
	return hit
}

func (tr *trial) killEngine(dice *rand.Rand) string {
	w, hit := tr.catch(dice, tr.clickhouse, sink, true)
	tr.engine.kill()
	tr.clickhouse.cut()
	w.lose()
	tr.startEngine()
	return hit
}

// freeze keeps a write back until its sender has lost its partitions and the
// cluster has scored newer entries. Then the stale write lands, and its sender goes on.
func (tr *trial) freeze(dice *rand.Rand) string {
	stage := pick(dice, dedup, evaluate, grade, sink)
	w, hit := tr.catch(dice, tr.serviceOf(dice, stage), stage, false)
	check(tr.t, w.sender.cmd.Process.Signal(syscall.SIGSTOP))
	lasts(tr.t.Context(), session+session/4)
	tr.awaitRecovery()
	w.release()
	check(tr.t, w.sender.cmd.Process.Signal(syscall.SIGCONT))
	return hit
}

// cut lasts a moment, or longer than a session.
func (tr *trial) cut(dice *rand.Rand, service *proxy, stage string) string {
	w, hit := tr.catch(dice, service, stage, pick(dice, true, false))
	target := service.cut()
	w.lose()
	lasts(tr.t.Context(), upTo(dice, session*3/2))
	service.connect(target)
	return hit
}

// lackRoom returns a test of whether any of the processes has since found a disk full.
func lackRoom(processes ...*process) func() bool {
	complained := func() (found bool) {
		for _, p := range processes {
			said := strings.ToLower(p.news())
			found = found || strings.Contains(said, "no space left") || strings.Contains(said, "not enough space")
		}
		return found
	}
	complained() // of earlier faults
	return complained
}

func (tr *trial) starveBlobs(*rand.Rand) string {
	tr.fill(blobDisk, "the API finds the disk full", lackRoom(tr.running(api)...))
	return "an upload, which was refused"
}

// starveEngine has two outcomes. ClickHouse refuses an insert that it has no
// room for, but stops if the room goes in the middle of an insert or a merge.
func (tr *trial) starveEngine(*rand.Rand) string {
	tr.engine.doomed.Store(true)
	tr.fill(engineDisk, "ClickHouse finds the disk full", lackRoom(append(tr.running(sink), tr.engine)...))
	select {
	case <-tr.engine.exited:
		tr.clickhouse.cut()
		tr.startEngine()
		return "a write of ClickHouse's, which stopped it"
	case <-time.After(session / 4):
		tr.engine.doomed.Store(false)
		return "an insert, which was refused"
	}
}

// starveBroker fills the broker's disk until a write fails, at which Kafka stops.
func (tr *trial) starveBroker(*rand.Rand) string {
	tr.fill(brokerDisk, "the broker gives up", func() bool {
		moment, cancel := context.WithTimeout(tr.t.Context(), time.Millisecond)
		defer cancel()
		return tr.broker.Wait(moment) != nil
	})
	tr.kafka.cut()
	tr.startBroker()
	return "a write of the broker's, which stopped it"
}
