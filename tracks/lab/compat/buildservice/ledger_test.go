package buildservice

import (
	"testing"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestEveryProcessGivesTheSameIDs(t *testing.T) {
	pipeline := &deployment.Pipeline{Topics: &deployment.Topics{Log: stagetest.NewLog(t)}}
	first, second := &Service{Pipeline: pipeline}, &Service{Pipeline: pipeline}
	enter := func(s *Service, e entry) int64 {
		id, err := s.enter(t.Context(), "course", e, func(l *ledger) int64 {
			if e.Task != nil {
				return l.taskID(*e.Task)
			}
			return l.ids[*e.Program]
		})
		want.NoError(t, err)
		return id
	}
	want.Equal(t, enter(first, entry{Task: &task{ID: firstID, Hash: "numbered"}}), firstID)
	want.Equal(t, enter(second, entry{Task: &task{Hash: "unnumbered"}}), firstID+1)
	want.Equal(t, enter(first, entry{Task: &task{Hash: "unnumbered"}}), firstID+1)
	want.Equal(t, enter(first, entry{Task: &task{ID: firstID, Hash: "corrected"}}), firstID)

	want.Equal(t, enter(first, entry{Program: &program{Name: "ada", Seq: 1}}), firstID)
	want.Equal(t, enter(second, entry{Program: &program{Name: "ada", Seq: 1}}), firstID)
	want.Equal(t, enter(second, entry{Program: &program{Name: "ada", Seq: 2}}), firstID+1)
	find := func(contest, id string) (program, error) {
		_, p, err := first.program(t.Context(), Request{Contest: contest, Param: func(string) string { return id }})
		return p, err
	}
	found, err := find("course", "1000002")
	want.NoError(t, err)
	want.Equal(t, found, program{Name: "ada", Seq: 2})
	_, err = find("another", "1000002")
	want.Error(t, err, "there is no program")
	for id, refusal := range map[string]string{"7": "there is no program", "1000003": "there is no program", "-1": "whole number", "2147483648": "below 2^31"} {
		_, err := find("course", id)
		want.Error(t, err, refusal)
	}
}
