//go:build linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// kind is one way to go wrong. Its inject returns once the fault is over, and
// says what work it hit; it ends the test if it can hit none.
type kind struct {
	name string
	// weight is its share of a long run, in hundredths. Those that cost the most time have the least.
	weight    int
	fillsDisk bool
	inject    func(*trial, *rand.Rand) (hit string)
}

func allKinds() []kind {
	return []kind{
		{name: "kill a stage", weight: 20, inject: func(tr *trial, dice *rand.Rand) string { return tr.killServer(dice, pick(dice, dedup, grade, sink)) }},
		{name: "kill a worker", weight: 8, inject: func(tr *trial, dice *rand.Rand) string { return tr.killServer(dice, evaluate) }},
		{name: "kill the API", weight: 8, inject: func(tr *trial, dice *rand.Rand) string { return tr.killServer(dice, api) }},
		{name: "kill a broker", weight: 1, inject: (*trial).killBroker},
		{name: "lose a broker", weight: 1, inject: (*trial).loseBroker},
		{name: "kill ClickHouse", weight: 4, inject: (*trial).killEngine},
		{name: "freeze a process", weight: 4, inject: (*trial).freeze},
		{name: "cut off Kafka", weight: 8, inject: func(tr *trial, dice *rand.Rand) string {
			return tr.cut(dice, tr.kafka, pick(dice, api, dedup, evaluate, grade, sink))
		}},
		{name: "cut off ClickHouse", weight: 6, inject: func(tr *trial, dice *rand.Rand) string { return tr.cut(dice, tr.clickhouse, sink) }},
		{name: "kill a job", weight: 10, inject: (*trial).killJob},
		{name: "pause a job", weight: 4, inject: (*trial).pauseJob},
		{name: "fill a job's disk", weight: 7, fillsDisk: true, inject: (*trial).starveJob},
		{name: "damage a blob", weight: 8, inject: (*trial).damageBlob},
		{name: "fill ClickHouse's disk", weight: 3, fillsDisk: true, inject: (*trial).starveEngine},
		{name: "fill the API's disk", weight: 5, fillsDisk: true, inject: (*trial).starveAPI},
		{name: "fill a broker's disk", weight: 1, fillsDisk: true, inject: (*trial).starveBroker},
		{name: "restore ClickHouse", weight: 1, inject: (*trial).restoreEngine},
		{name: "restore a backup", weight: 1, inject: (*trial).restoreBackup},
	}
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

// crashBroker kills the one that has just been given a write.
func (tr *trial) crashBroker(dice *rand.Rand) (index int, hit string) {
	tr.brokers.awaitWhole()
	w, hit := tr.catch(dice, tr.kafka, pick(dice, api, dedup, evaluate, grade), true)
	tr.brokers.kill(w.link.node)
	w.lose()
	return w.link.node, hit + ", on " + brokerDisk(w.link.node)
}

func (tr *trial) killBroker(dice *rand.Rand) string {
	index, hit := tr.crashBroker(dice)
	tr.brokers.launch(index)
	return hit
}

// loseBroker has the other two carry on alone, and then replaces it with an empty one.
func (tr *trial) loseBroker(dice *rand.Rand) string {
	index, hit := tr.crashBroker(dice)
	check(tr.t, os.RemoveAll(tr.brokers.folder(index)))
	tr.awaitRecovery()
	tr.brokers.launch(index)
	return hit
}

func (tr *trial) killEngine(dice *rand.Rand) string {
	w, hit := tr.catch(dice, tr.clickhouse, sink, true)
	tr.engine.kill()
	tr.clickhouse.cut()
	w.lose()
	tr.saveEngine()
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
	targets := service.cut()
	w.lose()
	lasts(tr.t.Context(), upTo(dice, session*5/4))
	service.connect(targets...)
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

func (tr *trial) starveAPI(*rand.Rand) string {
	tr.fill(tr.t, api, "the API finds the disk full", lackRoom(tr.running(api)...))
	return "an upload, which was refused"
}

// starveEngine has two outcomes. ClickHouse refuses an insert that it has no
// room for, but stops if the room goes in the middle of an insert or a merge.
func (tr *trial) starveEngine(*rand.Rand) string {
	tr.engine.doomed.Store(true)
	tr.fill(tr.t, engineDisk, "ClickHouse finds the disk full", lackRoom(append(tr.running(sink), tr.engine)...))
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

// starveBroker fills a broker's disk until a write fails, at which that broker stops.
func (tr *trial) starveBroker(dice *rand.Rand) string {
	tr.brokers.awaitWhole()
	index := dice.IntN(brokerCount)
	tr.fill(tr.t, brokerDisk(index), "the broker gives up", func() bool { return tr.brokers.failure(index) != nil })
	tr.brokers.kill(index)
	tr.brokers.launch(index)
	return "a write of " + brokerDisk(index) + ", which stopped it"
}
