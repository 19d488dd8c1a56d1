package grade

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// maxWarnings is the most warnings that standings list in full.
const maxWarnings = 50

// output collects results that have not been published yet, and the first error in encoding one.
type output struct {
	contest *contest
	records []stream.Record
	err     error
}

// publish returns a result's id.
func (o *output) publish(result schemas.Result) string {
	result.Contest = o.contest.name
	if o.err = cmp.Or(o.err, result.Seal()); o.err == nil && !o.contest.published[result.ID] {
		var record stream.Record
		record, o.err = stream.Event(schemas.TopicResults, result.Contest, result.ID, &result)
		o.records = append(o.records, record)
	}
	return result.ID
}

// encodedBoard is what a board last published.
type encodedBoard struct {
	tasks     map[string]encodedTask
	entries   tree[*schemas.Standing]
	heads     tree[string]
	aliases   tree[string]
	openUntil tree[int64]
	weights   tree[float64]
}

// publishLists moves the standings' long lists into parts.
func (e *encodedBoard) publishLists(out *output, s *schemas.Standings, heads []keyed[string]) {
	s.Parts.Entries, e.entries = publishEntries(out, &s.Entries, e.entries)
	s.Heads, s.Parts.Heads, e.heads = publishIDs(out, headLayout, heads, e.heads)
	s.Parts.Aliases, e.aliases = publishMap(out, aliasLayout, &s.Aliases, e.aliases)
	s.Parts.OpenUntil, e.openUntil = publishMap(out, openLayout, &s.OpenUntil, e.openUntil)
	s.Parts.Weights, e.weights = publishMap(out, weightLayout, &s.Weights, e.weights)
}

// standings totals the graded tasks. Its parts go to out.
func (c *contest) standings(b *board, out *output) (stream.Record, error) {
	standings := schemas.Standings{Run: b.name, Rules: b.Rules, Split: b.Split, Splits: b.splits, Until: b.Until, Retired: b.retired, Rescore: b.Rescore}
	if b.retired {
		return c.encodeStandings(standings)
	}
	standings.AllJobs = b.allJobs
	var tasks []grading.Task
	var heads []keyed[string]
	standings.OpenUntil = map[string]int64{}
	for _, id := range slices.Sorted(maps.Keys(b.tasks)) {
		task := b.tasks[id]
		if !task.Absent {
			heads = append(heads, keyed[string]{id, task.encoded.head})
		}
		if !task.Absent && !task.ignored {
			tasks = append(tasks, task.Task)
		}
		if task.OpenUntil != 0 {
			standings.OpenUntil[id] = task.OpenUntil
		}
		standings.Jobs.Add(task.jobs.Counts)
		standings.Warnings = append(standings.Warnings, task.Warnings...)
	}
	board, err := c.total(b, tasks)
	if err != nil {
		return stream.Record{}, err
	}
	standings.Withheld, standings.Weights, standings.Aliases = board.Withheld, board.Weights, board.Aliases
	standings.Columns, standings.Entries, standings.Method = board.Columns, board.Entries, board.Method
	for _, rule := range c.Unheeded() {
		board.Warnings = append(board.Warnings, fmt.Sprintf("the setting %s has no effect on the %s track", rule, c.Track().Name))
	}
	standings.Warnings = append(board.Warnings, standings.Warnings...)
	if more := len(standings.Warnings) - maxWarnings; more > 0 {
		standings.Warnings = append(standings.Warnings[:maxWarnings], fmt.Sprintf("%d more warnings", more))
	}
	if b.encoded.publishLists(out, &standings, heads); out.err != nil {
		return stream.Record{}, out.err
	}
	return c.encodeStandings(standings)
}

// failure returns standings that say the grader failed, in place of scores.
func (c *contest) failure(cause error) ([]stream.Record, error) {
	names := map[string]bool{schemas.MainRun: true}
	for _, name := range slices.Concat(c.Runs(), slices.Collect(maps.Keys(c.boards))) {
		names[name] = true
	}
	var records []stream.Record
	for _, name := range slices.Sorted(maps.Keys(names)) {
		record, err := c.encodeStandings(schemas.Standings{Run: name, Error: cause.Error(), Retired: c.Settings().Removed})
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func (c *contest) encodeStandings(standings schemas.Standings) (stream.Record, error) {
	standings.Track, standings.Grader, standings.Offset = c.Track().Name, version(c.registry), c.offset
	standings.Settings, standings.Independent, standings.Personal = c.Settings(), c.Track().Independent, c.Track().Personal
	standings.Shown = standings.RunName() == c.Shown()
	result := schemas.Result{Contest: c.name, Standings: &standings}
	if err := result.Seal(); err != nil {
		return stream.Record{}, err
	}
	return stream.Event(schemas.TopicResults, c.name, result.ID, &result)
}
