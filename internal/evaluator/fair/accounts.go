package fair

import (
	"cmp"
	"container/heap"
	"container/list"
	"maps"
	"time"
)

// credit is the most time that an account saves up while it asks for nothing.
const credit = time.Minute

// account is that of a contest, or of an entrant in one.
type account struct {
	// had is its time, on the clock of the group that it is in.
	had time.Duration
	// since orders those who have had the same.
	since            uint64
	waiting, running int
	// index is its place in the group's line, while it waits.
	index int

	entrants group     // of a contest
	places   list.List // of an entrant
}

func (a *account) idle() bool { return a.waiting+a.running == 0 }

// group is the accounts that share something evenly.
type group struct {
	byName map[string]*account
	line   line
	// clock follows what those at the front have had. One who comes starts no
	// further behind it than credit, so nobody pays for having been alone.
	clock    time.Duration
	active   int
	arrivals uint64
	// kept is how many accounts were left when some were last forgotten.
	kept int
}

// change adds to the counts of an account, which it makes if need be.
func (g *group) change(name string, waiting, running int) *account {
	a := g.byName[name]
	if a == nil {
		a = g.open(name)
	}
	if a.idle() {
		g.active++
	}
	if a.waiting == 0 && waiting > 0 {
		g.arrivals++
		a.had, a.since = max(a.had, g.clock-credit), g.arrivals
		heap.Push(&g.line, a)
	}
	a.waiting += waiting
	a.running += running
	if a.waiting == 0 && waiting < 0 {
		heap.Remove(&g.line, a.index)
	}
	if a.idle() {
		g.active--
	}
	return a
}

// open first forgets, now and then, the accounts that a new one would equal.
func (g *group) open(name string) *account {
	if g.byName == nil {
		g.byName = map[string]*account{}
	}
	if len(g.byName) > 2*g.kept {
		maps.DeleteFunc(g.byName, func(_ string, a *account) bool { return a.idle() && a.had <= g.clock-credit })
		g.kept = len(g.byName)
	}
	g.byName[name] = &account{had: g.clock - credit}
	return g.byName[name]
}

func (g *group) charge(a *account, spent time.Duration) {
	a.had += spent
	// The clock also creeps on by itself, or an endless line of newcomers would keep all others out.
	g.clock += spent / time.Duration(2*g.active)
	if a.waiting > 0 {
		heap.Fix(&g.line, a.index)
	}
}

// noteFront moves the clock up to whoever is first in line.
func (g *group) noteFront() { g.clock = max(g.clock, g.line[0].had) }

// line is a heap of the accounts that wait, with the one that has had least first.
type line []*account

func (l *line) Len() int { return len(*l) }

func (l *line) Less(i, j int) bool {
	a, b := (*l)[i], (*l)[j]
	return cmp.Or(cmp.Compare(a.had, b.had), cmp.Compare(a.since, b.since)) < 0
}

func (l *line) Swap(i, j int) {
	s := *l
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (l *line) Push(x any) {
	a, _ := x.(*account)
	a.index = len(*l)
	*l = append(*l, a)
}

func (l *line) Pop() any {
	last := (*l)[len(*l)-1]
	*l = (*l)[:len(*l)-1]
	return last
}
