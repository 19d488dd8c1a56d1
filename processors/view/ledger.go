package view

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Ledger adds up the jobs of a task whose entrants are graded one at a time. A job that several share counts once.
type Ledger struct {
	total    Tally
	accounts map[string]account // by entrant
	// sums has, by key, the sum of the entrants' Needs.
	sums map[string]schemas.JobCounts
	// readers has, by key, all who have ever looked for that job's answer.
	readers map[string][]string
	// unsettled has the entrants with a job that is not done.
	unsettled map[string]bool
}

type account struct {
	Tally
	consulted []string // sorted
}

// NewLedger returns one with no entrants.
func NewLedger() *Ledger {
	return &Ledger{
		total: Tally{Needs: map[string]schemas.JobCounts{}}, accounts: map[string]account{},
		sums: map[string]schemas.JobCounts{}, readers: map[string][]string{}, unsettled: map[string]bool{},
	}
}

// Readers lists the entrants whose grades an answer to a job may change.
func (l *Ledger) Readers(key string) []string { return l.readers[key] }

// Enter replaces an entrant's jobs, and returns the keys of those whose Needs may have changed.
func (l *Ledger) Enter(entrant string, jobs *Jobs) (keys []string) {
	old := l.accounts[entrant]
	slices.Sort(jobs.consulted)
	next := account{Tally: jobs.Tally, consulted: slices.Compact(jobs.consulted)}
	for _, key := range next.consulted {
		if _, known := slices.BinarySearch(old.consulted, key); !known {
			l.readers[key] = append(l.readers[key], entrant)
		}
	}
	for key, need := range old.Needs {
		l.post(key, need.Negated(), jobs)
		keys = append(keys, key)
	}
	for key, need := range next.Needs {
		l.post(key, need, jobs)
		keys = append(keys, key)
	}
	if l.unsettled[entrant] = true; next.Counts.Done == len(next.Needs) {
		delete(l.unsettled, entrant)
		next.Problems = nil
	}
	l.accounts[entrant] = next
	return keys
}

// post changes the sum of the needs for one job.
func (l *Ledger) post(key string, change schemas.JobCounts, jobs *Jobs) {
	sum := l.sums[key]
	sum.Add(change)
	l.total.Counts.Add(l.total.Needs[key].Negated())
	var need schemas.JobCounts
	switch {
	case sum.Done > 0 && jobs.view.answers[TaskJob{jobs.task, key}].Value.Cached:
		need = schemas.JobCounts{Done: 1, Reused: sum.Reused}
	case sum.Done > 0: // it ran for the first who asked
		need = schemas.JobCounts{Done: 1, Reused: sum.Reused + sum.Done - 1}
	case sum.Open > 0:
		need.Open = 1
	case sum.Errored > 0:
		need.Errored = 1
	case sum.Blocked > 0:
		need.Blocked = 1
	default:
		delete(l.sums, key)
		delete(l.total.Needs, key)
		return
	}
	l.sums[key], l.total.Needs[key] = sum, need
	l.total.Counts.Add(need)
}

// Tally is that of one grading of all the entrants, in order. Its Needs change with the Ledger.
func (l *Ledger) Tally() Tally {
	total, listed := l.total, map[string]bool{}
	total.Problems = map[grading.State]string{}
	for _, entrant := range slices.Sorted(maps.Keys(l.unsettled)) {
		for _, job := range l.accounts[entrant].Open {
			if !listed[job.Key] {
				total.Open, listed[job.Key] = append(total.Open, job), true
			}
		}
		for state, problem := range l.accounts[entrant].Problems {
			total.Problems[state] = cmp.Or(total.Problems[state], problem)
		}
	}
	return total
}
