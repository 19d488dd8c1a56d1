package fair

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoreline/scoreline/internal/testkit/want"
)

// site runs jobs on the clock of a synctest bubble, and notes the order in which they start.
type site struct {
	*Semaphore
	ctx  context.Context
	jobs sync.WaitGroup

	noting  sync.Mutex
	started string
}

func onSite(t *testing.T, units int64, test func(*testing.T, *site)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		s := &site{Semaphore: NewSemaphore(units), ctx: ctx}
		defer s.jobs.Wait()
		defer cancel()
		test(t, s)
	})
}

// run notes the first letter of who, which is "entrant@contest", and returns how long it waited.
func (s *site) run(who string, units int64, length time.Duration) time.Duration {
	entrant, contest, _ := strings.Cut(who, "@")
	asked := time.Now()
	turn, err := s.Acquire(s.ctx, Asker{contest, entrant}, units, false)
	if err != nil {
		return 0
	}
	defer turn.Finish()
	waited := time.Since(asked)
	s.noting.Lock()
	s.started += who[:1]
	s.noting.Unlock()
	<-time.After(length)
	return waited
}

func (s *site) queue(who string, jobs int, length time.Duration) {
	for range jobs {
		s.jobs.Go(func() { s.run(who, 1, length) })
		synctest.Wait()
	}
}

func TestContestsShareFirstAndThenTheirEntrants(t *testing.T) {
	onSite(t, 1, func(t *testing.T, s *site) {
		s.queue("a@lab", 3, time.Second)
		s.queue("b@lab", 3, time.Second)
		s.queue("z@ml", 4, 1001*time.Millisecond)
		s.jobs.Wait()
		want.Equal(t, s.started, "azbzazbzab")
	})
}

func TestSharesAreOfTimeAndNotOfJobs(t *testing.T) {
	onSite(t, 1, func(t *testing.T, s *site) {
		s.queue("long@c", 3, 1000*time.Millisecond)
		s.queue("short@c", 8, 300*time.Millisecond)
		s.jobs.Wait()
		want.Equal(t, s.started, "lsssslsssls")
	})
}

func TestAChainWaitsForOneRunningJobAtMost(t *testing.T) {
	const long = 10 * time.Second
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		upTo := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
		onSite(t, 1+random.Int64N(3), func(t *testing.T, s *site) {
			for i := range 1 + random.IntN(5) {
				s.queue(fmt.Sprint("flood", i, "@lab"), 50, long-upTo(time.Second))
			}
			<-time.After(upTo(2 * time.Minute))
			var waited time.Duration
			for _, who := range []string{"check@bench", "tool@bench", "tool@bench", "tool@bench"} {
				waited += s.run(who, 1, upTo(200*time.Millisecond))
				<-time.After(upTo(200 * time.Millisecond))
			}
			if waited > long {
				t.Errorf("seed %d: it waited %v in %s", seed, waited, s.started)
			}
		})
	}
}

func TestNobodyPaysForHavingBeenAlone(t *testing.T) {
	onSite(t, 1, func(t *testing.T, s *site) {
		s.queue("old@a", 110, time.Minute)
		<-time.After(100*time.Minute - time.Second)
		s.queue("new@b", 10, time.Minute)
		s.jobs.Wait()
		if run := strings.Index(s.started[100:], "o"); run < 1 || run > 3 {
			t.Errorf("once both waited, the order was %s", s.started[100:])
		}
	})
}

func TestAnEndlessLineOfNewcomersStarvesNobody(t *testing.T) {
	onSite(t, 1, func(t *testing.T, s *site) {
		s.queue("old@c", 2, 5*time.Second)
		<-time.After(4500 * time.Millisecond)
		for i := range 100 {
			s.queue(fmt.Sprint("new", i, "@c"), 1, time.Second)
			<-time.After(time.Second)
		}
		s.jobs.Wait()
		if strings.LastIndex(s.started, "o") > 50 {
			t.Errorf("the order was %s", s.started)
		}
	})
}

func TestSmallNeedsDoNotStarveALargeOne(t *testing.T) {
	onSite(t, 4, func(t *testing.T, s *site) {
		for i := range 20 {
			s.queue("small@a", 1, time.Second+time.Duration(i)*time.Millisecond)
		}
		s.run("large@b", 4, time.Millisecond)
		s.jobs.Wait()
		want.Equal(t, strings.Index(s.started, "l"), 4)
	})
}

func TestWorkThatHasBegunGoesFirstAndAnAbandonedWaitHoldsNothing(t *testing.T) {
	onSite(t, 1, func(t *testing.T, s *site) {
		s.queue("a@c", 3, time.Second)
		brief, cancel := context.WithTimeout(s.ctx, time.Millisecond)
		defer cancel()
		if _, err := s.Acquire(brief, Asker{}, 1, false); err == nil {
			t.Fatal("two had one unit")
		}
		turn, err := s.Acquire(s.ctx, Asker{"c", "a"}, 1, true)
		want.NoError(t, err)
		want.Equal(t, s.started, "a")
		turn.Release()
		s.jobs.Wait()
		want.Equal(t, s.started, "aaa")
	})
}
