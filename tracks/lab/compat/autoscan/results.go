package autoscan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// keysPerQuery keeps a query's parameter under ClickHouse's limit.
const keysPerQuery = 1000

// evaluation is a job's outcome, as JSON.
type evaluation struct {
	outcome string
	millis  int64
}

// translator words results as autOScan does. It keeps the first error that it meets.
type translator struct {
	assignment  event.Assignment
	evaluations map[string]evaluation
	read        func(hash string) ([]byte, error)
	err         error
}

func (g *grading) translate(ctx context.Context, judged map[string]schemas.Submission, started time.Time) (*Graded, error) {
	evaluations, err := g.evaluations(ctx, judged)
	if err != nil {
		return nil, err
	}
	t := &translator{assignment: g.Assignment, evaluations: evaluations, read: func(hash string) ([]byte, error) { return g.Pipeline.Blobs.Bytes(ctx, hash) }}
	answer := &Graded{RunID: g.ID, PolicyName: g.Lab.Task, SourceFile: mainFile(g.Assignment), StartedAt: started.UTC(), Contest: g.Lab.Contest, Warnings: g.notes}
	answer.Summary.TopBanned = map[string]int{}
	for _, id := range slices.Sorted(maps.Keys(g.Works)) {
		result := t.result(id, g.Works[id].HandIn, judged[id])
		answer.Results = append(answer.Results, result)
		answer.Summary.add(result)
	}
	answer.FinishedAt, answer.Summary.Millis = time.Now().UTC(), time.Since(started).Milliseconds()
	return answer, t.err
}

// evaluations are by job. One may have run for another contest.
func (g *grading) evaluations(ctx context.Context, judged map[string]schemas.Submission) (map[string]evaluation, error) {
	keys := map[string]bool{}
	for _, submission := range judged {
		keys[submission.Job] = true
		for _, test := range submission.Tests {
			keys[test.Job] = true
		}
	}
	delete(keys, "")
	found := map[string]evaluation{}
	for batch := range slices.Chunk(slices.Collect(maps.Keys(keys)), keysPerQuery) {
		_, rows, err := g.Pipeline.Store.Query(ctx, `SELECT key, outcome, toInt64(wall_seconds * 1000) FROM evaluations
			WHERE key IN splitByChar(' ', {keys:String}) AND error = ''`, map[string]any{"keys": strings.Join(batch, " ")})
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			key, _ := row[0].(string)
			outcome, _ := row[1].(string)
			millis, _ := row[2].(int64)
			found[key] = evaluation{outcome, millis}
		}
	}
	return found, nil
}

func mainFile(assignment event.Assignment) string {
	if programs := assignment.Recipe.Programs; len(programs) == 1 {
		return programs[0]
	}
	return ""
}

func unjudged(verdict string) bool {
	return verdict == schemas.VerdictErrored || verdict == schemas.VerdictPending || verdict == schemas.VerdictIgnored
}

// decode reads a job's outcome, if there was a job, and says how long it took.
func (t *translator) decode(job string, into any) int64 {
	found, ok := t.evaluations[job]
	if ok {
		t.err = cmp.Or(t.err, schemas.Unmarshal([]byte(found.outcome), into))
	} else if job != "" {
		t.err = cmp.Or(t.err, fmt.Errorf("ClickHouse does not have the outcome of job %s yet; try again", job))
	}
	return found.millis
}

func (t *translator) text(hash string) string {
	if hash == "" || t.err != nil {
		return ""
	}
	content, err := t.read(hash)
	t.err = err
	return string(content)
}

func (t *translator) result(id string, handIn event.HandIn, judged schemas.Submission) gradeResult {
	r := gradeResult{Verdict: judged.Verdict, Reason: judged.Reason, Score: judged.Points}
	r.Submission.ID, r.Submission.Path = id, id
	for _, file := range handIn.Files {
		if strings.EqualFold(path.Ext(file.Path), ".c") {
			r.Submission.CFiles = append(r.Submission.CFiles, file.Path)
		}
		if file.Blob != "" {
			r.SourceFiles = append(r.SourceFiles, sourceFile{file.Path, valid(t.text(file.Blob))})
		}
	}
	var build event.Build
	r.Compile.Millis = t.decode(judged.Job, &build)
	r.Compile.OK, r.Compile.TimedOut, r.Compile.Command = build.Verdict == event.Pass, build.TimedOut, strings.Fields(build.Command)
	r.Compile.Stderr = clip(cmp.Or(t.text(build.Log), build.Reason, handIn.Problem))
	for _, hit := range build.Hits {
		r.Scan.Hits = append(r.Scan.Hits, bannedHit{hit.Function, hit.Place.File, hit.Place.Line, hit.Place.Column, valid(hit.Snippet)})
	}
	switch {
	case judged.Verdict == schemas.VerdictIgnored, judged.Job == "" && handIn.Source != "": // an override kept it from being built
		r.Status = "error"
		return r
	case build.TimedOut:
		r.Status = "timed_out"
	case !r.Compile.OK:
		r.Status = "failed"
	case judged.Verdict == event.Banned:
		r.Status = "banned"
	default:
		r.Status = "clean"
	}
	t.addTests(&r, judged)
	return r
}

func (t *translator) addTests(r *gradeResult, judged schemas.Submission) {
	marks := map[string]schemas.Test{}
	for _, mark := range judged.Tests {
		marks[mark.Name] = mark
	}
	for i, test := range t.assignment.Tests {
		mark, ok := marks[test.Name]
		if !ok && !r.Compile.OK {
			mark = schemas.Test{Name: test.Name, Verdict: judged.Verdict, Reason: judged.Reason}
		} else if !ok {
			t.err = cmp.Or(t.err, fmt.Errorf("the assignment changed while %s was being graded; try again", r.Submission.ID))
		}
		if test.Unit != nil {
			outcome := event.Outcome{Verdict: mark.Verdict, Reason: mark.Reason}
			r.Tests.add(t.testCase(i, event.Process{}, mark, outcome))
			continue
		}
		var outcome event.Outcome
		if !unjudged(mark.Verdict) {
			t.decode(mark.Job, &outcome)
		}
		// Only the processes of a scenario name their programs.
		if test.Case.Processes[0].Program == "" {
			r.Tests.add(t.testCase(i, test.Case.Processes[0], mark, outcome))
		} else if r.Compile.OK {
			r.MultiProcess = append(r.MultiProcess, t.scenario(test.Case.Processes, mark, outcome))
		}
	}
}

func (s *testSummary) add(c testCase) {
	switch s.Cases = append(s.Cases, c); c.Status {
	case "error":
		return
	case "pass":
		s.Passed++
	case "compile_failed":
		s.CompileFailed++
	default:
		s.Failed++
	}
	s.Total++
}

func (s *gradeSummary) add(r gradeResult) {
	switch s.Total++; r.Status {
	case "timed_out":
		s.CompileTimeout++
	case "failed":
		s.CompileFail++
	case "clean":
		s.Clean++
		s.CompilePass++
	case "banned":
		s.CompilePass++
	}
	s.WithBanned, s.BannedHits = s.WithBanned+min(1, len(r.Scan.Hits)), s.BannedHits+len(r.Scan.Hits)
	for _, hit := range r.Scan.Hits {
		s.TopBanned[hit.Function]++
	}
}
