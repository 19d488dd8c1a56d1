//go:build linux

package chaos

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/intake"
	"github.com/scoreline/scoreline/internal/testenv"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// trial is a cluster with a round streaming in.
type trial struct {
	*cluster
	round   *round
	store   *clickhouse.Store
	readers *readers

	faultsLeft atomic.Int64
	// acknowledged is the length of receipts, which is the feeder's until it ends.
	acknowledged atomic.Int64
	receipts     []intake.Receipt
}

func TestFaultsLoseAndChangeNothing(t *testing.T) {
	testenv.Require(t, "java", "mvn")
	usable := usableKinds(t)
	plan := schedule(rand.New(rand.NewPCG(*seed, 0)), usable, cmp.Or(*faultCount, len(usable)))
	logs := logFolder(t)
	began := time.Now()
	tr := &trial{cluster: startCluster(t, logs), round: newRound(t, float64(len(plan))/200)}
	tr.round.define(tr.site)
	tr.faultsLeft.Store(int64(len(plan)))
	fed := tr.stream()
	tr.awaitRecovery()
	t.Logf("seed %d: the cluster is scoring after %.0f s", *seed, time.Since(began).Seconds())

	recoveries := map[string][]time.Duration{}
	counts := map[string]int{}
	for i, k := range plan {
		dice := rand.New(rand.NewPCG(^*seed, uint64(i)))
		start := time.Now()
		hit := k.inject(tr, dice)
		over := time.Now()
		if dice.IntN(4) > 0 { // or else the next fault strikes during the recovery
			tr.awaitRecovery()
			recoveries[k.name] = append(recoveries[k.name], time.Since(over))
		}
		t.Logf("%3d %-22s %4.1f s + %4.1f s, hit %s", i+1, k.name, over.Sub(start).Seconds(), time.Since(over).Seconds(), hit)
		counts[k.name]++
		tr.faultsLeft.Add(-1)
	}
	fed()
	tr.awaitIdle()
	tr.wantReceiptsHonoured()
	tr.wantSameAs(tr.undisturbed(logs))
	if tr.readers.sqlReads.Load() == 0 || tr.readers.apiReads.Load() == 0 {
		t.Error("a reader never got an answer")
	}

	for _, k := range usable {
		line := fmt.Sprintf("%-22s %3d faults", k.name, counts[k.name])
		if times := slices.Sorted(slices.Values(recoveries[k.name])); len(times) > 0 {
			line += fmt.Sprintf("; of %d recoveries, median %.1f s, worst %.1f s", len(times), times[len(times)/2].Seconds(), slices.Max(times).Seconds())
		}
		t.Log(line)
	}
	t.Logf("seed %d: %d faults, %d audit lines, %d entries, %d SQL and %d API reads, %.0f s", *seed, len(plan),
		len(tr.round.lines), len(tr.receipts), tr.readers.sqlReads.Load(), tr.readers.apiReads.Load(), time.Since(began).Seconds())
}

// usableKinds leaves out full disks where the test could mount none of its own.
func usableKinds(t *testing.T) []kind {
	if os.Getenv(disksVariable) != "" {
		return kinds
	}
	t.Run("full disks", func(t *testing.T) {
		stop := t.Skip
		if os.Getenv("CI") != "" {
			stop = t.Fatal
		}
		stop("these faults need bwrap and user namespaces")
	})
	return slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return k.fillsDisk })
}

// logFolder is kept if the test fails.
func logFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("", "scoreline-chaos-")
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d; the logs of the processes are in %s", *seed, dir)
		} else {
			_ = os.RemoveAll(dir)
		}
	})
	return dir
}

// stream starts the feeders and the readers. The function that it returns waits
// until the feeders have finished, as they do after the last fault.
func (tr *trial) stream() (fed func()) {
	t, ctx, dsn := tr.t, tr.t.Context(), tr.dsn(tr.clickhouse.addr)
	var err error
	tr.store, err = clickhouse.Open(ctx, clickhouse.Config{Writer: dsn, Reader: dsn, Database: "scoreline"})
	check(t, err)
	tr.readers = &readers{trial: tr, revisions: map[string]uint64{}}
	var all sync.WaitGroup
	var feeding atomic.Int64
	t.Cleanup(func() { all.Wait(); _ = tr.store.Close() })
	start := func(work func() error) {
		all.Go(func() {
			if err := work(); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		})
	}
	start(func() error { return repeat(ctx, 200*time.Millisecond, tr.readers.readSQL) })
	start(func() error { return repeat(ctx, 50*time.Millisecond, tr.readers.readAPI) })
	for _, feed := range []func(context.Context) error{tr.feedLog, tr.feedEntries} {
		feeding.Add(1)
		start(func() error { defer feeding.Add(-1); return feed(ctx) })
	}
	return func() { eventually(t, "every upload is acknowledged", func() bool { return feeding.Load() == 0 }) }
}

// feedLog spreads the audit log over the faults that are to come.
func (tr *trial) feedLog(ctx context.Context) error {
	const pace, uploadsPerFault = 250 * time.Millisecond, 12
	for rest := tr.round.lines; len(rest) > 0 && lasts(ctx, pace); {
		n := max(1, len(rest)/int(1+uploadsPerFault*tr.faultsLeft.Load()))
		if err := sendLines(ctx, tr.url, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

func (tr *trial) feedEntries(ctx context.Context) error {
	for tr.faultsLeft.Load() > 0 && lasts(ctx, 400*time.Millisecond) {
		receipt, err := tr.round.sendEntry(ctx, tr.url, len(tr.receipts))
		if err != nil {
			return err
		}
		tr.receipts = append(tr.receipts, receipt)
		tr.acknowledged.Add(1)
	}
	return nil
}

// awaitRecovery waits until SQL shows more scored entries than have been
// acknowledged so far, which takes every stage and service.
func (tr *trial) awaitRecovery() {
	before := tr.acknowledged.Load()
	eventually(tr.t, fmt.Sprintf("entry %d is scored", before+1), func() bool { return tr.readers.scored.Load() > before })
}

func (tr *trial) awaitIdle() {
	eventually(tr.t, "every entry is scored", func() bool { return tr.readers.scored.Load() >= tr.acknowledged.Load() })
	eventually(tr.t, "no stage lags", func() bool {
		var status struct{ Lag []struct{ Records int } }
		idle := tr.readers.get(tr.t.Context(), "/v1/status", &status) && len(status.Lag) > 0
		for _, lag := range status.Lag {
			idle = idle && lag.Records == 0
		}
		return idle
	})
}

// wantReceiptsHonoured looks for each entry under the name that its receipt gave.
func (tr *trial) wantReceiptsHonoured() {
	stored := strings.Split(tr.run("sql", "--format", "csv",
		"SELECT task, entrant, submission FROM submission_results WHERE verdict = 'scored' AND contest = '"+mlContest+"'"), "\n")
	for _, r := range tr.receipts {
		if !slices.Contains(stored, r.Task+","+r.Entrant+","+r.Submission) {
			tr.t.Errorf("the acknowledged entry %+v is missing", r)
		}
	}
}

// undisturbed scores the same uploads on one machine, with no fault.
func (tr *trial) undisturbed(logs string) site {
	s, ctx := newSite(tr.t, logs), tr.t.Context()
	tr.round.define(s)
	server, address := s.serve("undisturbed", api)
	url := func() string { return address }
	check(tr.t, sendLines(ctx, url, tr.round.lines))
	for number, want := range tr.receipts {
		got, err := tr.round.sendEntry(ctx, url, number)
		if check(tr.t, err); got != want {
			tr.t.Errorf("entry %d has the receipt %+v, but %+v when undisturbed", number, want, got)
		}
	}
	server.kill()
	s.run("catch-up")
	return s
}

// wantSameAs compares all that does not record when it was uploaded. JSON has every digit of a score.
func (tr *trial) wantSameAs(undisturbed site) {
	for _, args := range [][]string{
		{"leaderboard", auditContest},
		{"leaderboard", mlContest},
		{"sql", "SELECT contest, task, entrant, score, provisional FROM task_scores ORDER BY ALL"},
		{"sql", "SELECT contest, task, entrant, submission, kind, verdict, points, reason FROM submission_results ORDER BY ALL"},
		{"sql", "SELECT id FROM events WHERE event_type != '' ORDER BY id"},
		{"sql", "SELECT count() FROM dead_letters"},
	} {
		args = append(args, "--format", "json")
		got, want := strings.Split(tr.run(args...), "\n"), strings.Split(undisturbed.run(args...), "\n")
		if !slices.Equal(got, want) {
			at := 0
			for at < min(len(got), len(want))-1 && got[at] == want[at] {
				at++
			}
			tr.t.Errorf("%q gives %d lines, and %d when undisturbed. Line %d is\n%s\nand not\n%s", args, len(got), len(want), at+1, got[at], want[at])
		}
	}
	for _, contest := range []string{auditContest, mlContest} {
		tr.run("verify", contest)
	}
}
