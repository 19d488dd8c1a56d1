package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/similarity"
)

// similarQuery is one use of `similar`.
type similarQuery struct {
	*console.Console
	task            string
	earlier, pair   []string
	least           float64
	top             int
	spans, patterns bool
}

// taskPair is a pair, and the index that can show its spans.
type taskPair struct {
	similarity.Pair
	task  string
	index *similarity.Index
}

func similarCommand(con *console.Console) *cobra.Command {
	q := similarQuery{Console: con}
	cmd := con.Asking("similar CONTEST", "List a lab's most similar submissions; changes no grade", q.run)
	flags := cmd.Flags()
	flags.StringVar(&q.task, "task", "", "show only this task")
	flags.StringArrayVar(&q.earlier, "with", nil, "compare with this earlier `CONTEST` too; may be repeated")
	flags.Float64Var(&q.least, "min", 0, "leave out what scores less than this, from 0 to 1")
	flags.IntVar(&q.top, "top", 500, "list at most `N` pairs or pattern matches; 0 lists all")
	flags.BoolVar(&q.spans, "spans", false, "print a row for each matching span")
	flags.StringSliceVar(&q.pair, "pair", nil, "show the matching code of the entrants `A,B` side by side")
	flags.BoolVar(&q.patterns, "patterns", false, "score each submission against the AI-pattern dictionary")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case !(q.least >= 0 && q.least <= 1):
			return publish.Usagef("--min must be from 0 to 1")
		case q.top < 0:
			return publish.Usagef("--top must not be negative")
		case flags.Changed("pair") && (len(q.pair) != 2 || q.pair[0] == q.pair[1]):
			return publish.Usagef("--pair needs two different entrants, as in --pair s01,s12")
		case q.patterns && (q.spans || q.pair != nil || q.earlier != nil):
			return publish.Usagef("--patterns does not go with --spans, --pair or --with")
		}
		return nil
	}
	cmd.GroupID = console.GroupAsk
	return cmd
}

func (q *similarQuery) run(ctx context.Context, p *deployment.Pipeline, args []string) error {
	if p.NeedLog() != nil {
		return errors.New("`similar` reads the topics; name them with --data or --kafka")
	}
	contest, err := similarity.Load(ctx, p.Contest, p.Blobs, args[0], q.earlier)
	if errors.Is(err, similarity.ErrNoLab) {
		return fmt.Errorf("%w; `scoreline contests` lists what is stored", err)
	} else if err != nil {
		return err
	}
	tasks := contest.Tasks()
	if q.task != "" {
		names := map[string]string{}
		for _, task := range tasks {
			names[task] = ""
		}
		if tasks[0], err = lookup.Pick("task", q.task, names); err != nil {
			return err
		}
		tasks = tasks[:1]
	}
	if q.patterns {
		return q.printPatterns(ctx, contest, tasks)
	}
	pairs, err := q.pairs(ctx, contest, tasks)
	switch {
	case err != nil:
		return err
	case q.pair != nil && !q.spans && q.Format == report.Text:
		return q.printSideBySide(pairs)
	}
	return q.Print(pairTable(pairs, q.spans || q.pair != nil))
}

func (q *similarQuery) pairs(ctx context.Context, contest *similarity.Contest, tasks []string) ([]taskPair, error) {
	var pairs []taskPair
	total := 0
	for _, name := range tasks {
		task, err := contest.Task(ctx, name)
		if err != nil {
			return nil, err
		}
		index := similarity.NewIndex(task.Submissions, task.Starter)
		if q.pair != nil {
			if pair, found := index.Pair(contest.Entrant(q.pair[0]), contest.Entrant(q.pair[1])); found {
				pairs = append(pairs, taskPair{pair, name, index})
			}
			continue
		}
		if blank := index.Blank(); len(blank) > 0 {
			q.Warn("%s: left out %s with too little C, C++, Java or Python beyond the starter code: %s", name, report.Count(len(blank), "submission"), lookup.SomeOf(blank))
		}
		found, n, err := index.Pairs(ctx, q.least, q.top)
		if err != nil {
			return nil, err
		}
		for _, pair := range found {
			pairs = append(pairs, taskPair{pair, name, index})
		}
		total += n
	}
	if q.pair != nil && len(pairs) == 0 {
		return nil, fmt.Errorf("no task has work from both %q and %q; name them as `similar` lists them, with the same --with", q.pair[0], q.pair[1])
	}
	slices.SortStableFunc(pairs, func(a, b taskPair) int { return cmp.Compare(b.Similarity, a.Similarity) })
	return pairs[:q.shown(len(pairs), total)], nil
}

// shown applies --top to the rows at hand, and says if that hides any of total.
func (q *similarQuery) shown(rows, total int) int {
	if q.top == 0 || total <= q.top {
		return rows
	}
	q.Tell("Showing the highest %d of %d; --top 0 shows all.", q.top, total)
	return q.top
}

func pairTable(pairs []taskPair, spans bool) report.Table {
	table := report.Table{Columns: []string{"task", "entrant_a", "entrant_b", "similarity"}}
	if !spans {
		table.Columns = append(table.Columns, "share_a", "share_b")
		for _, p := range pairs {
			table.Add(p.task, p.A.Entrant, p.B.Entrant, p.Similarity, p.ShareA, p.ShareB)
		}
		return table
	}
	table.Columns = append(table.Columns, "file_a", "line_a", "col_a", "end_line_a", "end_col_a", "file_b", "line_b", "col_b", "end_line_b", "end_col_b")
	for _, p := range pairs {
		for _, s := range p.index.Spans(p.Pair) {
			table.Add(p.task, p.A.Entrant, p.B.Entrant, p.Similarity,
				s.A.File, s.A.Line, s.A.Col, s.A.EndLine, s.A.EndCol, s.B.File, s.B.Line, s.B.Col, s.B.EndLine, s.B.EndCol)
		}
	}
	return table
}

func (q *similarQuery) printSideBySide(pairs []taskPair) error {
	for _, p := range pairs {
		spans := p.index.Spans(p.Pair)
		title := fmt.Sprintf("%s: %s and %s have a similarity of %.2f, in %s", p.task, p.A.Entrant, p.B.Entrant, p.Similarity, report.Count(len(spans), "span"))
		fmt.Fprintln(q.Stdout, report.Line(title))
		linesA, linesB := sourceLines(p.A), sourceLines(p.B)
		for _, span := range spans {
			a, b := linesA[span.A.File][span.A.Line-1:span.A.EndLine], linesB[span.B.File][span.B.Line-1:span.B.EndLine]
			table := report.Table{Columns: []string{"", p.A.Entrant + ": " + span.A.File, "", p.B.Entrant + ": " + span.B.File}}
			for i := range max(len(a), len(b)) {
				table.Add(append(numbered(a, span.A.Line, i), numbered(b, span.B.Line, i)...)...)
			}
			fmt.Fprintln(q.Stdout)
			if err := q.Print(table); err != nil {
				return err
			}
		}
	}
	return nil
}

var plainSpacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", "    ")

func sourceLines(s *similarity.Submission) map[string][]string {
	lines := map[string][]string{}
	for _, file := range s.Files {
		lines[file.Path] = strings.Split(plainSpacing.Replace(file.Text), "\n")
	}
	return lines
}

// numbered gives the cells of line i, cut so that one long line cannot widen all.
func numbered(lines []string, first, i int) []any {
	const width = 100
	if i >= len(lines) {
		return []any{nil, nil}
	}
	line := fmt.Sprintf("%.*s", width, lines[i])
	if line != lines[i] {
		line += "…"
	}
	return []any{first + i, line}
}

func (q *similarQuery) printPatterns(ctx context.Context, contest *similarity.Contest, tasks []string) error {
	table := report.Table{Columns: []string{"task", "entrant", "pattern", "score", "flagged", "title", "spans"}}
	for _, name := range tasks {
		task, err := contest.Task(ctx, name)
		if err != nil {
			return err
		}
		if len(task.Patterns) == 0 {
			q.Warn("%s has no AI patterns; they are read from ai_dictionary.yaml beside the policy", name)
			continue
		}
		dictionary := similarity.NewDictionary(task.Patterns, task.Starter)
		for _, s := range task.Submissions {
			for _, m := range dictionary.Match(s.Files) {
				var places []string
				for _, p := range m.Places {
					places = append(places, fmt.Sprintf("%s:%d:%d-%d:%d", p.File, p.Line, p.Col, p.EndLine, p.EndCol))
				}
				if m.Score >= q.least {
					table.Add(name, s.Entrant, m.Pattern.ID, m.Score, m.Flagged(), m.Pattern.Title, lookup.SomeOf(places))
				}
			}
		}
	}
	slices.SortStableFunc(table.Rows, func(a, b []any) int { return cmp.Compare(b[3].(float64), a[3].(float64)) })
	table.Rows = table.Rows[:q.shown(len(table.Rows), len(table.Rows))]
	return q.Print(table)
}
