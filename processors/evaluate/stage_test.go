package evaluate

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/schemas"
)

// bench runs jobs whose spec is a name: "slow" until it is released, and
// "cursed" with an error.
type bench struct {
	t                *testing.T
	log              stream.Log
	started, release chan struct{}
	unconfined       bool

	mu   sync.Mutex
	runs map[string]int
}

func newBench(t *testing.T) *bench {
	return &bench{t: t, log: stagetest.NewLog(t), started: make(chan struct{}, 8), release: make(chan struct{}), runs: map[string]int{}}
}

func (b *bench) evaluate(ctx context.Context, job schemas.Job, still func() bool) (schemas.Verdict, error) {
	if job.Label == "queued" {
		b.started <- struct{}{}
		<-b.release
	}
	if !still() {
		return schemas.Verdict{}, context.Canceled
	}
	b.mu.Lock()
	b.runs[job.Label]++
	b.mu.Unlock()
	verdict := schemas.Verdict{Key: job.Key, Status: schemas.Passed, Outcome: job.Spec, Contest: job.Contest, Task: job.Task, Time: 1, Unconfined: b.unconfined}
	switch job.Label {
	case "cursed":
		verdict.Status, verdict.Outcome, verdict.Error = schemas.Errored, nil, "no disk"
	case "slow":
		b.started <- struct{}{}
		select {
		case <-b.release:
		case <-ctx.Done():
			return verdict, ctx.Err()
		}
	}
	err := verdict.Seal()
	return verdict, err
}

// process stands for a new process, which remembers nothing.
func (b *bench) process() (stream.Stage, *RunningJobs) {
	runningJobs := NewRunningJobs(b.evaluate)
	b.t.Cleanup(runningJobs.Close)
	return Stage(b.log, runningJobs, b.unconfined), runningJobs
}

func (b *bench) ask(contest string, attempt int, names ...string) {
	b.send(schemas.Job{Contest: contest, Attempt: attempt}, names)
}

func (b *bench) withdraw(contest string, names ...string) {
	b.send(schemas.Job{Contest: contest, Withdrawn: true}, names)
}

func (b *bench) send(job schemas.Job, names []string) {
	var records []stream.Record
	for _, name := range names {
		job.Kind, job.Spec, job.Label, job.Track, job.Task = "test", fmt.Appendf(nil, "%q", name), name, "t", "task"
		job.Seal()
		record, err := stream.Event(schemas.TopicJobs, job.Key, job.Key, &job)
		logtest.Must(b.t, err)
		records = append(records, record)
	}
	logtest.Must(b.t, b.log.Append(b.t.Context(), records))
}

// want compares the runs, the stored verdicts and the distinct answers.
func (b *bench) want(runs string, verdicts int, answers string) {
	b.t.Helper()
	got := map[string]bool{}
	for _, fact := range stagetest.Events(b.t, b.log, schemas.TopicFacts, schemas.DecodeFact) {
		var a schemas.Answer
		logtest.Must(b.t, schemas.Unmarshal(fact.Data, &a))
		got[fmt.Sprintf("%s/%s%s/%d", fact.Contest, a.Outcome, a.Error, a.Attempt)] = a.Cached
	}
	stored := len(logtest.ReadAll(b.t, b.log, schemas.TopicVerdicts))
	if fmt.Sprint(b.runs) != runs || stored != verdicts || fmt.Sprint(got) != answers {
		b.t.Errorf("runs %v, %d verdicts, answers %v;\nwant %s, %d, %s", b.runs, stored, got, runs, verdicts, answers)
	}
}

func TestAJobRunsOnceForAllWhoAsk(t *testing.T) {
	b := newBench(t)
	for _, contest := range []string{"a", "b"} {
		b.ask(contest, 0, "x", "x")
		stage, _ := b.process()
		stagetest.Drain(t, b.log, stage)
	}
	b.want("map[x:1]", 1, `map[a/"x"/0:false b/"x"/0:true]`)
}

func TestUnconfinedVerdictsAnswerOnlyUnconfinedRuns(t *testing.T) {
	b := newBench(t)
	for _, contest := range []string{"loose", "looser", "strict", "stricter"} {
		b.unconfined = strings.HasPrefix(contest, "loose")
		b.ask(contest, 0, "x")
		stage, _ := b.process()
		stagetest.Drain(t, b.log, stage)
	}
	b.want("map[x:2]", 2, `map[loose/"x"/0:false looser/"x"/0:true strict/"x"/0:false stricter/"x"/0:true]`)
}

func TestABacklogLosesTheJobsThatWereWithdrawn(t *testing.T) {
	b := newBench(t)
	b.ask("a", 0, "x", "shared", "again")
	b.ask("b", 0, "shared")
	b.withdraw("a", "x", "shared", "again")
	b.ask("a", 0, "again")
	stage, _ := b.process()
	stagetest.Drain(t, b.log, stage)
	b.want("map[again:1 shared:1]", 2, `map[a/"again"/0:false b/"shared"/0:false]`)
}

func TestAWithdrawnJobIsDroppedUnlessItHasStarted(t *testing.T) {
	b := newBench(t)
	b.ask("a", 0, "queued", "slow")
	stage, _ := b.process()
	running := stagetest.Start(t, b.log, stage)
	<-b.started
	<-b.started
	b.withdraw("a", "queued", "slow")
	b.ask("a", 0, "quick")
	_, err := b.log.Read(t.Context(), stream.Partition{Topic: schemas.TopicFacts}, 0) // its answer shows that the withdrawals were taken
	logtest.Must(t, err)
	close(b.release)
	logtest.Must(t, running.Await())
	b.want("map[quick:1 slow:1]", 2, `map[a/"quick"/0:false a/"slow"/0:false]`)
}

func TestAnErrorIsNeverCached(t *testing.T) {
	b := newBench(t)
	stage, _ := b.process()
	for attempt := range 2 {
		b.ask("a", attempt, "cursed")
		stagetest.Drain(t, b.log, stage)
	}
	b.want("map[cursed:2]", 2, "map[a/no disk/0:false a/no disk/1:false]")
}

func TestALongJobHoldsTheCommitButNoOtherAnswerAndSurvivesARebalance(t *testing.T) {
	b := newBench(t)
	b.ask("a", 0, "slow", "quick")
	b.ask("b", 0, "slow")
	stage, _ := b.process()
	running := stagetest.Start(t, b.log, stage)
	<-b.started
	_, err := b.log.Read(t.Context(), stream.Partition{Topic: schemas.TopicFacts}, 0) // waits for the quick answer
	logtest.Must(t, err)
	running.Stop()
	if lag, err := stream.Lag(t.Context(), b.log, stage); lag != 3 {
		t.Errorf("lag = %d, %v; want all 3 jobs", lag, err)
	}
	close(b.release)
	stagetest.Drain(t, b.log, stage)
	b.want("map[quick:1 slow:1]", 2, `map[a/"quick"/0:false a/"slow"/0:false b/"slow"/0:true]`)
}

func TestAJobThatWasCutShortRunsAgain(t *testing.T) {
	b := newBench(t)
	b.ask("a", 0, "slow")
	stage, runningJobs := b.process()
	running := stagetest.Start(t, b.log, stage)
	<-b.started
	runningJobs.Close()
	running.Stop()
	close(b.release)
	stage, _ = b.process()
	stagetest.Drain(t, b.log, stage)
	b.want("map[slow:2]", 1, `map[a/"slow"/0:false]`)
}

func TestAJobUnderAnotherKeyIsADeadLetter(t *testing.T) {
	b := newBench(t)
	forged := `{"v":1,"key":"abc","kind":"test","spec":1,"contest":"a","track":"t","task":"task"}`
	logtest.Must(t, b.log.Append(t.Context(), []stream.Record{{Topic: schemas.TopicJobs, Key: "abc", Value: []byte(forged)}}))
	stage, _ := b.process()
	stagetest.Drain(t, b.log, stage)
	b.want("map[]", 0, "map[]")
	if letters := stagetest.DeadLetters(t, b.log); len(letters) != 1 {
		t.Errorf("dead letters = %v", letters)
	}
}
