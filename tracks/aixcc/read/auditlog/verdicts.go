package auditlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/csvfile"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// testcasesPerFact keeps a fact of verdicts under about 700 KB.
const testcasesPerFact = 10_000

var verdictColumns = []string{"task_id", "patch_sha256", "testcase_sha256", "status"}

// Verdicts are the rows of a CSV of patch x PoV outcomes.
type Verdicts struct {
	// Rows counts the rows that give a verdict.
	Rows int
	// Undecided counts, by status, the rows that are neither passed nor failed.
	Undecided map[string]int
	// Problems are the rows that become dead letters.
	Problems publish.Problems

	path      string
	testcases map[verdictGroup][]event.Hash
	rejected  []rejectedRow
}

// verdictGroup is what the rows of one fact share.
type verdictGroup struct {
	task              event.ID
	patch             event.Hash
	fuzzer, sanitizer string
	status            event.Word
}

type rejectedRow struct {
	source, reason, excerpt string
}

// ReadVerdicts checks a verdicts CSV, and publishes nothing.
func ReadVerdicts(path string) (*Verdicts, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	v := &Verdicts{Undecided: map[string]int{}, path: path, testcases: map[verdictGroup][]event.Hash{}}
	return v, csvfile.Read(path, file, verdictColumns, func(row csvfile.Row) error {
		if err := v.add(row); err != nil {
			source := fmt.Sprintf("%s:%d", path, row.Line)
			cells := make([]string, len(verdictColumns))
			for i, column := range verdictColumns {
				cells[i] = row.Get(column)
			}
			v.Problems.Add(source, err)
			v.rejected = append(v.rejected, rejectedRow{source, err.Error(), strings.Join(cells, ",")})
		}
		return nil
	})
}

func (v *Verdicts) add(row csvfile.Row) error {
	task, taskErr := cell(row, "task_id", event.ParseID)
	patch, patchErr := cell(row, "patch_sha256", event.ParseHash)
	testcase, testcaseErr := cell(row, "testcase_sha256", event.ParseHash)
	if err := cmp.Or(row.Err, taskErr, patchErr, testcaseErr); err != nil {
		return err
	}
	status := event.Word(strings.ToLower(row.Get("status")))
	if status != event.Passed && status != event.Failed {
		v.Undecided[string(status)]++
		return nil
	}
	group := verdictGroup{task, patch, row.Get("fuzzer_name"), row.Get("sanitizer"), status}
	v.testcases[group] = append(v.testcases[group], testcase)
	v.Rows++
	return nil
}

func cell[T ~string](row csvfile.Row, column string, parse func(string) (T, error)) (T, error) {
	value, err := parse(row.Get(column))
	if err == nil && value == "" {
		err = errors.New("is empty")
	}
	if err != nil {
		return "", fmt.Errorf("%s %w", column, err)
	}
	return value, nil
}

// Facts returns the verdicts in a form that does not depend on the rows' order.
func (v *Verdicts) Facts() ([]schemas.Fact, error) {
	var facts []schemas.Fact
	groups := slices.SortedFunc(maps.Keys(v.testcases), func(a, b verdictGroup) int {
		return cmp.Or(cmp.Compare(a.task, b.task), cmp.Compare(a.patch, b.patch),
			cmp.Compare(a.fuzzer, b.fuzzer), cmp.Compare(a.sanitizer, b.sanitizer), cmp.Compare(a.status, b.status))
	})
	for _, group := range groups {
		testcases := slices.Compact(slices.Sorted(slices.Values(v.testcases[group])))
		for chunk := range slices.Chunk(testcases, testcasesPerFact) {
			verdicts := event.Verdicts{Patch: group.patch, Fuzzer: group.fuzzer, Sanitizer: group.sanitizer, Stopped: chunk}
			if group.status == event.Failed {
				verdicts.Stopped, verdicts.Survived = nil, chunk
			}
			fact, err := publish.Fact(event.KindVerdicts, verdicts)
			if err != nil {
				return nil, err
			}
			fact.Task, fact.Source = string(group.task), v.path
			facts = append(facts, fact)
		}
	}
	return facts, nil
}

// PublishRejected makes a dead letter of each row that could not be used.
func (v *Verdicts) PublishRejected(ctx context.Context, log publish.Log, contest string) error {
	if len(v.rejected) == 0 {
		return nil
	}
	records := make([]stream.Record, len(v.rejected))
	for i, row := range v.rejected {
		var err error
		if records[i], err = publish.DeadLetter(contest, row.source, row.reason, row.excerpt); err != nil {
			return err
		}
	}
	return log.Append(ctx, records)
}
