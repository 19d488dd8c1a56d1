package evaluate

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/schemas"
)

func flood(jobs int) []string {
	names := make([]string, jobs)
	for i := range names {
		names[i] = fmt.Sprint("flood", i)
	}
	return names
}

// pooled is a process with a real pool of two workers. The first job to start lasts until the
// test ends; the others name their askers on started, and last until that is heard.
func (b *bench) pooled() (stage stream.Stage, started <-chan string) {
	names, first := make(chan string), make(chan struct{}, 1)
	first <- struct{}{}
	pool := evaluator.NewPool(evaluator.Config{Workers: 2, Dir: b.t.TempDir(), Logger: zap.NewNop(), Evaluators: []evaluator.Evaluator{{
		Kind: "test",
		Run: func(ctx context.Context, work *evaluator.Work) (evaluator.Outcome, error) {
			select {
			case <-first:
				<-ctx.Done()
			default:
				select {
				case names <- work.Job.Contest + "/" + work.Job.Entrant:
				case <-ctx.Done():
				}
			}
			return evaluator.Outcome{Passed: true}, ctx.Err()
		},
	}}})
	running := NewRunningJobs(pool.EvaluateIf)
	b.t.Cleanup(running.Close)
	return Stage(b.log, running, false), names
}

func TestNoBacklogHidesASmallEntry(t *testing.T) {
	b, names := newBench(t), flood(3*window)
	b.send(schemas.Job{Contest: "lab", Entrant: "eve"}, names)
	b.send(schemas.Job{Contest: "lab", Entrant: "ada"}, []string{"own"})
	b.send(schemas.Job{Contest: "ml", Entrant: "zoe"}, names[len(names)-1:]) // the same job as the flood's last
	logtest.Must(t, b.log.Append(t.Context(), []stream.Record{{Topic: schemas.TopicJobs, Value: []byte("junk")}}))
	stage, started := b.pooled()
	stagetest.Start(t, b.log, stage)
	_, err := b.log.Read(t.Context(), stream.Partition{Topic: schemas.TopicDeadLetters}, 0) // so all was taken, though no job has ended
	logtest.Must(t, err)
	for missing, others := []string{"lab/ada", "ml/zoe"}, 0; len(missing) > 0; others++ {
		if others == 2*window {
			t.Fatalf("%v had not started after %d others", missing, others)
		}
		who := <-started
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == who })
	}
}

func TestABacklogLongerThanTheWindowIsAllAnswered(t *testing.T) {
	b := newBench(t)
	b.ask("a", 0, flood(window+50)...)
	stage, _ := b.process()
	stagetest.Drain(t, b.log, stage)
	if answers := len(logtest.ReadAll(t, b.log, schemas.TopicFacts)); answers != window+50 || len(b.runs) != answers {
		t.Errorf("%d answers of %d jobs", answers, len(b.runs))
	}
}

func TestAWaitingJobGoesWithItsPartition(t *testing.T) {
	b := newBench(t)
	b.ask("a", 0, "queued")
	stage, jobs := b.process()
	running := stagetest.Start(t, b.log, stage)
	<-b.started
	running.Stop()
	close(b.release)
	jobs.Finish(t.Context())
	b.want("map[]", 0, "map[]")
	stage, _ = b.process()
	stagetest.Drain(t, b.log, stage)
	b.want("map[queued:1]", 1, `map[a/"queued"/0:false]`)
}
