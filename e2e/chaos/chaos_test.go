//go:build linux

package chaos

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// trial is a cluster with a round streaming in.
type trial struct {
	*cluster
	round   *round
	works   *works
	store   *clickhouse.Store
	readers *readers
	single  func() *single
	// engineBackup is a folder.
	engineBackup string

	// kind is that of the fault under way, and occasion names that fault.
	kind     kind
	occasion string
	tally

	faultsLeft atomic.Int64
	// acknowledged is the length of receipts, which is the feeder's until it ends.
	acknowledged atomic.Int64
	receipts     []upload.Receipt
}

func TestFaultsLoseAndChangeNothing(t *testing.T) {
	testenv.Require(t, "java", "mvn", "bwrap", "gcc")
	usable := usableKinds(t)
	plan := schedule(rand.New(rand.NewPCG(*seed, 0)), usable, cmp.Or(*faultCount, len(usable)))
	logs := logFolder(t)
	began := time.Now()
	tr := &trial{
		cluster: startCluster(t, logs), round: newRound(t, 0.02+float64(len(plan))/5000), works: &works{t: t, dir: t.TempDir()},
		engineBackup: filepath.Join(t.TempDir(), "clickhouse"), occasion: "the start", tally: newTally(),
	}
	tr.single = sync.OnceValue(tr.newSingle)
	tr.round.define(tr.site)
	tr.faultsLeft.Store(int64(len(plan)))
	fed := tr.stream()
	for _, k := range judgedTracks {
		eventually(t, k.name+" is open", func() bool {
			var board live.Board
			return tr.readers.get(t.Context(), "/v1/contests/"+k.name, &board) && (k.harness == "" || len(board.Entries) > 0)
		})
		tr.works.make(k, false, 0, tr.occasion).handIn(t, tr.url)
		tr.works.make(k, true, 0, tr.occasion).handIn(t, tr.url)
	}
	tr.awaitVerdicts()
	tr.awaitRecovery()
	t.Logf("seed %d: the cluster is scoring after %.0f s", *seed, time.Since(began).Seconds())

	defer func() {
		t.Logf("by kind, up to %s:\n%s", tr.occasion, tr.table(usable))
		t.Logf("seed %d: %d audit lines, %d entries, %d sandboxed works, %d SQL and %d API reads, %.0f s", *seed, len(tr.round.lines),
			tr.acknowledged.Load(), len(tr.works.all), tr.readers.sqlReads.Load(), tr.readers.apiReads.Load(), time.Since(began).Seconds())
	}()
	for i, k := range plan {
		tr.strike(i+1, k)
	}
	tr.occasion = "the end"
	fed()
	tr.awaitIdle()
	t.Logf("the cluster has finished after %.0f s", time.Since(began).Seconds())
	tr.wantReceiptsHonoured()
	tr.wantSameAs(tr.undisturbed(logs))
	if tr.readers.sqlReads.Load() == 0 || tr.readers.apiReads.Load() == 0 {
		t.Error("a reader never got an answer")
	}
}

// strike injects one fault. Some come with a work, so that any kind can meet a sandboxed job.
func (tr *trial) strike(number int, k kind) {
	tr.kind, tr.occasion = k, fmt.Sprintf("fault %d, %s", number, k.name)
	dice := rand.New(rand.NewPCG(^*seed, uint64(number)))
	start := time.Now()
	if dice.IntN(6) == 0 {
		tr.works.make(pick(dice, judgedTracks...), pick(dice, true, false), 0, tr.occasion).handIn(tr.t, tr.url)
	}
	hit := k.inject(tr, dice)
	over := time.Now()
	if dice.IntN(5) == 0 { // or else the next fault strikes during the recovery
		tr.awaitRecovery()
		tr.recoveries[k.name] = append(tr.recoveries[k.name], time.Since(over))
	}
	tr.t.Logf("%s %3d %-22s %4.1f s + %4.1f s, hit %s", start.Format(time.TimeOnly), number, k.name, over.Sub(start).Seconds(), time.Since(over).Seconds(), hit)
	tr.counts[k.name]++
	tr.spent[k.name] += time.Since(start)
	tr.faultsLeft.Add(-1)
	if tr.t.Failed() {
		tr.t.FailNow()
	}
}

// usableKinds leaves out full disks where the test could mount none of its own.
func usableKinds(t *testing.T) []kind {
	wanted, err := regexp.Compile(*only)
	check(t, err)
	kinds := slices.DeleteFunc(allKinds(), func(k kind) bool { return !wanted.MatchString(k.name) })
	if len(kinds) == 0 {
		t.Fatalf("no kind of fault matches %q", *only)
	}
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
	return slices.DeleteFunc(kinds, func(k kind) bool { return k.fillsDisk })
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
	t, ctx, dsn := tr.t, tr.t.Context(), tr.dsn(tr.clickhouse.addrs[0])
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
	start(func() error { return repeat(ctx, 300*time.Millisecond, tr.readers.readSQL) })
	start(func() error { return repeat(ctx, time.Second, tr.readers.readWorks) })
	start(func() error { return repeat(ctx, 200*time.Millisecond, tr.readers.readAPI) })
	for _, feed := range []func(context.Context) error{tr.feedLog, tr.feedEntries} {
		feeding.Add(1)
		start(func() error { defer feeding.Add(-1); return feed(ctx) })
	}
	return func() { eventually(t, "every upload is acknowledged", func() bool { return feeding.Load() == 0 }) }
}

// feedLog spreads the audit log over the faults that are to come.
func (tr *trial) feedLog(ctx context.Context) error {
	const pace, uploadsPerFault = 500 * time.Millisecond, 3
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
	tr.awaitVerdicts()
	tr.brokers.awaitWhole()
	eventually(tr.t, "every job is done", func() bool { return !slices.ContainsFunc(judgedTracks, tr.hasOpenJobs) })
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

func (tr *trial) hasOpenJobs(k *track) bool {
	var board live.Board
	return !tr.readers.get(tr.t.Context(), "/v1/contests/"+k.name, &board) || board.Jobs == nil || board.Jobs.Open+board.Jobs.Errored+board.Jobs.Blocked > 0
}
