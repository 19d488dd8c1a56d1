package lease

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
)

// offer queues jobs in order, each given as "contest/entrant/build".
func offer(t *testing.T, q *Queue, jobs ...string) {
	for _, name := range jobs {
		parts := strings.Split(name, "/")
		job := schemas.Job{Key: name, Contest: parts[0], Entrant: parts[1], Build: parts[2]}
		go func() { _, _ = q.Evaluate(t.Context(), job, wanted, Nowhere) }()
		synctest.Wait()
	}
}

// work does a job that takes so long on the bubble's clock, and names it.
func work(t *testing.T, q *Queue, length time.Duration, builds ...string) string {
	l, _ := q.Take(t.Context(), Wish{builds})
	<-time.After(length)
	want.NoError(t, q.Finish(l.ID, passed))
	return l.Job.Key
}

func TestLeasesTakeFairTurnsAndAWorkerIsKeptForAChain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQueue(time.Hour)
		offer(t, q, "lab/eve/1", "lab/eve/2", "lab/eve/3", "lab/ada/4", "ml/zoe/5")
		want.Equal(t, work(t, q, time.Minute), "lab/eve/1")
		want.Equal(t, work(t, q, time.Second, "2"), "ml/zoe/5")
		next := make(chan string)
		go func() { next <- work(t, q, time.Second) }()
		synctest.Wait()
		offer(t, q, "ml/zoe/6")
		want.Equal(t, <-next, "ml/zoe/6")
		want.Equal(t, work(t, q, time.Second, "2"), "lab/ada/4")
		want.Equal(t, work(t, q, time.Second), "lab/eve/2")
	})
}

func TestAWorkerGetsTheJobsOfItsBuildsFirstButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQueue(time.Hour)
		offer(t, q, "c/ada/cold")
		for range mostPasses + 1 {
			offer(t, q, "c/bob/warm")
		}
		for range mostPasses {
			want.Equal(t, work(t, q, time.Millisecond, "other", "warm"), "c/bob/warm")
		}
		want.Equal(t, work(t, q, time.Millisecond, "warm"), "c/ada/cold")
	})
}

func TestOfIdleWorkersTheOneWithTheBuildIsChosenAndThenAnyOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, took := NewQueue(time.Hour), make(chan string, 2)
		for _, build := range []string{"x", "y"} {
			go func() { q.Take(t.Context(), Wish{[]string{build}}); took <- build }()
			synctest.Wait()
		}
		for _, worker := range []string{"y", "x"} {
			offer(t, q, "c/ada/y")
			want.Equal(t, <-took, worker)
		}
	})
}
