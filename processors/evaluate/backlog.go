package evaluate

import (
	"github.com/scoreline/scoreline/internal/evaluator/fair"
	"github.com/scoreline/scoreline/schemas"
)

// A contest's entrants share window, the number of its jobs that are put forward for a worker at
// once, and each may have leastWindow. So every entrant is in the workers' queue, however long the backlog.
const (
	window      = 2048
	leastWindow = 2
)

// bid is one asker's try at having a job run.
type bid struct {
	job schemas.Job
	run *runningJob
}

// backlog has the bids that are not yet put forward, by contest and entrant.
type backlog map[string]map[string]*lane

type lane struct {
	held    []*bid
	forward int
}

// add returns the bids to put forward now.
func (b backlog) add(offered *bid) []*bid {
	asker := fair.AskerOf(offered.job)
	if b[asker.Contest] == nil {
		b[asker.Contest] = map[string]*lane{}
	}
	l := b[asker.Contest][asker.Entrant]
	if l == nil {
		l = &lane{}
		b[asker.Contest][asker.Entrant] = l
	}
	l.held = append(l.held, offered)
	return l.advance(len(b[asker.Contest]))
}

// end notes that a bid which was put forward is over, and returns those to follow it.
func (b backlog) end(over *bid) []*bid {
	lanes := b[over.job.Contest]
	l := lanes[over.job.Entrant]
	l.forward--
	next := l.advance(len(lanes))
	if l.forward == 0 {
		delete(lanes, over.job.Entrant)
	}
	if len(lanes) == 0 {
		delete(b, over.job.Contest)
	}
	return next
}

func (l *lane) advance(lanes int) (next []*bid) {
	for len(l.held) > 0 && l.forward < max(leastWindow, window/lanes) {
		next = append(next, l.held[0])
		l.held[0], l.held = nil, l.held[1:]
		l.forward++
	}
	return next
}
