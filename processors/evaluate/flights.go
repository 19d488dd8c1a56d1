package evaluate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scoreline/scoreline/schemas"
)

// keepLanded is how long a verdict waits in memory for a stage that lost its
// partition, or failed to publish, to come back for it.
const keepLanded = 10 * time.Minute

// Evaluate runs a job, if still says so when its turn comes. Any failure is an errored
// verdict; it returns an error only if ctx has ended, the process is stopping or the job was not run.
type Evaluate func(ctx context.Context, job schemas.Job, still func() bool) (schemas.Verdict, error)

// Flights are the jobs that a process is running. They outlive any claim on a
// partition, so that a long job survives a rebalance.
type Flights struct {
	ctx      context.Context
	cancel   context.CancelFunc
	evaluate Evaluate
	running  sync.WaitGroup

	mu    sync.Mutex
	byKey map[string]*flight
	// grounded is set once no flight may start.
	grounded bool
}

type flight struct {
	verdict  atomic.Pointer[schemas.Verdict] // nil until it lands
	watchers []func()
	// wanted counts the requests that have not been withdrawn. A flight whose turn
	// comes while there are none is dropped; one that has started is worth its verdict.
	wanted  int
	dropped atomic.Bool
}

func (fl *flight) over() bool { return fl.verdict.Load() != nil || fl.dropped.Load() }

func (fl *flight) tell() {
	for _, landed := range fl.watchers {
		landed()
	}
	fl.watchers = nil
}

// NewFlights returns an empty set, which must be closed.
func NewFlights(evaluate Evaluate) *Flights {
	ctx, cancel := context.WithCancel(context.Background())
	return &Flights{ctx: ctx, cancel: cancel, evaluate: evaluate, byKey: map[string]*flight{}}
}

// Close abandons the running jobs and waits for them to stop. They stay in the
// topic, unanswered.
func (f *Flights) Close() {
	f.ground()
	f.cancel()
	f.running.Wait()
}

// Land starts no more jobs, and waits for those that are running; when ctx ends
// it abandons them. It returns the verdicts that are too recent for a stage to
// be sure to have stored them. One that is stored twice counts once.
func (f *Flights) Land(ctx context.Context) []schemas.Verdict {
	since := time.Now().Add(-3 * linger).UnixMilli()
	f.ground()
	defer context.AfterFunc(ctx, f.cancel)()
	f.running.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	var recent []schemas.Verdict
	for _, fl := range f.byKey {
		if verdict := fl.verdict.Load(); verdict != nil && verdict.Time >= since {
			recent = append(recent, *verdict)
		}
	}
	return recent
}

func (f *Flights) ground() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.grounded = true
}

// join starts a job unless an equal one is under way, and calls landed once the
// flight is over.
func (f *Flights) join(job schemas.Job, landed func()) *flight {
	f.mu.Lock()
	defer f.mu.Unlock()
	fl := f.byKey[job.Key]
	if fl == nil {
		fl = &flight{}
		f.byKey[job.Key] = fl
		if !f.grounded {
			f.running.Go(func() { f.fly(job, fl) })
		}
	}
	fl.wanted++
	if fl.over() {
		landed()
	} else {
		fl.watchers = append(fl.watchers, landed)
	}
	return fl
}

func (f *Flights) withdraw(fl *flight) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fl.wanted--
}

// start reports whether a flight is still wanted, and drops it if not.
func (f *Flights) start(key string, fl *flight) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if fl.wanted == 0 && !fl.dropped.Swap(true) {
		delete(f.byKey, key)
		fl.tell()
	}
	return fl.wanted > 0
}

func (f *Flights) fly(job schemas.Job, fl *flight) {
	verdict, err := f.evaluate(f.ctx, job, func() bool { return f.start(job.Key, fl) })
	if err != nil || fl.dropped.Load() {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	fl.verdict.Store(&verdict)
	fl.tell()
	if verdict.Status == schemas.Errored {
		delete(f.byKey, job.Key)
		return
	}
	time.AfterFunc(keepLanded, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.byKey, job.Key)
	})
}
