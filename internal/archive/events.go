package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/scoreline/scoreline/internal/format/columnar"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// maxEventBytes leaves room in a record for the key and the id.
const maxEventBytes = stream.MaxRecordBytes - schemas.MaxNameBytes - 128

// turn is when a fact is published. A server may grade any prefix of an import,
// and this order gives it no cause to ask for a job that has been answered.
type turn uint8

const (
	// decisionsTurn is for settings, runs, overrides and redos, which say what jobs there are.
	decisionsTurn turn = iota
	answersTurn
	inputsTurn
	// lastTurn is for inputs that have been replaced, and those of another track.
	lastTurn
)

// eachEvent visits the events of a table. Their bytes last until visit returns.
func (a *Archive) eachEvent(ctx context.Context, table string, visit func(row int, body []byte) error) error {
	start, err := a.tables[table].DataOffset()
	if err != nil {
		return err
	}
	row := -1
	content := io.NewSectionReader(a.file, start, int64(a.tables[table].CompressedSize64))
	return columnar.EachText(content, "body", func(body []byte) error {
		if row++; ctx.Err() != nil {
			return ctx.Err()
		}
		return visit(row, body)
	})
}

func (a *Archive) checkTable(ctx context.Context, table string, check func(row int, body []byte) error) (rows int, err error) {
	err = a.eachEvent(ctx, table, func(row int, body []byte) error {
		if len(body) > maxEventBytes {
			return stream.ErrTooLarge
		}
		if err := a.spend(uint64(len(body))); err != nil {
			return err
		}
		if err := check(row, body); err != nil {
			return err
		}
		rows++
		return nil
	})
	if err != nil {
		err = fmt.Errorf("%s, row %d: %w", table, rows+1, err)
	}
	return rows, err
}

func (a *Archive) checkEvents(ctx context.Context) error {
	a.facts, a.jobs, a.Boards = map[string]bool{}, map[string]bool{}, map[string]*schemas.Standings{}
	slots := map[string]version{}
	facts, err := a.checkTable(ctx, factsFile, func(row int, body []byte) error { return a.checkFact(row, body, slots) })
	if err != nil {
		return err
	}
	verdicts, err := a.checkTable(ctx, verdictsFile, a.checkVerdict)
	if err != nil {
		return err
	}
	if facts == 0 || facts != a.Facts || verdicts != a.Verdicts {
		return fmt.Errorf("it has %d facts and %d verdicts, and the manifest lists %d and %d", facts, verdicts, a.Facts, a.Verdicts)
	}
	return a.checkResults(ctx)
}

func (a *Archive) checkResults(ctx context.Context) error {
	parts := map[string]schemas.Result{}
	_, err := a.checkTable(ctx, resultsFile, func(_ int, body []byte) error {
		result, err := schemas.DecodeResult(body)
		if err == nil && result.Standings != nil {
			a.Boards[result.Standings.Run] = result.Standings
		} else if err == nil && result.Part != nil {
			parts[result.ID] = result
		}
		return err
	})
	if err != nil {
		return err
	}
	fetch := func(ids []string) ([]schemas.Result, error) {
		if len(slices.Compact(slices.Sorted(slices.Values(ids)))) < len(ids) { // repeats could make a small file fill the memory
			return nil, errors.New("a part is named twice")
		}
		return schemas.FetchFrom(parts)(ids)
	}
	for run, board := range a.Boards {
		if a.Boards[run], err = board.Whole(fetch); err != nil {
			return fmt.Errorf("%s lacks a part of the standings of %.100q, or names one twice", resultsFile, run)
		}
	}
	return nil
}

// version is the fact, without its data, that is in force in a slot.
type version struct {
	fact schemas.Fact
	row  int
}

func (a *Archive) checkFact(row int, body []byte, slots map[string]version) error {
	fact, err := schemas.DecodeFact(body)
	switch {
	case err != nil:
		return err
	case fact.Contest != a.Contest:
		return fmt.Errorf("the fact belongs to another contest, %.100q", fact.Contest)
	case a.facts[fact.ID]:
		return errors.New("the fact is there twice")
	}
	if err := checkID(fact); err != nil {
		return err
	}
	if err := a.registry.Check(fact); err != nil {
		return err
	}
	a.facts[fact.ID], a.turns = true, append(a.turns, lastTurn)
	switch held, taken := slots[fact.Slot]; {
	case fact.Track != a.Track:
	case fact.Kind == schemas.KindAnswer:
		a.turns[row], a.jobs[answeredJob(fact)] = answersTurn, true
	case grading.IsCommon(fact.Kind):
		a.turns[row] = decisionsTurn
	case fact.Slot == "":
		a.turns[row] = inputsTurn
	case fact.Replaces(&held.fact):
		if taken {
			a.turns[held.row] = lastTurn
		}
		fact.Data = nil
		a.turns[row], slots[fact.Slot] = inputsTurn, version{fact, row}
	}
	return nil
}

func (a *Archive) checkVerdict(_ int, body []byte) error {
	v, err := schemas.DecodeVerdict(body)
	switch {
	case err != nil:
		return err
	case len(v.ID) != 64 || len(v.Key) != 64 || v.Status != schemas.Passed && v.Status != schemas.Failed && v.Status != schemas.Errored:
		return errors.New("the verdict lacks an id, a key or a status")
	case !a.jobs[v.Key]:
		return errors.New("no answer names the verdict's job")
	}
	return nil
}
