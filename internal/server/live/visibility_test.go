package live

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/schemas"
)

var (
	visitor   = access.Grant{Role: access.Public}
	organiser = access.Grant{Role: access.Organiser}
)

func entrant(name string) access.Grant { return access.Grant{Role: access.Entrant, Entrant: name} }

// stage is a hub with one contest of one task, t.
type stage struct {
	*testing.T
	hub    *Hub
	offset int64
}

func (s *stage) publish(result schemas.Result) string {
	result.Contest = s.Name()
	logtest.Must(s.T, result.Seal())
	record, err := stream.Event(schemas.TopicResults, result.Contest, result.ID, &result)
	logtest.Must(s.T, err)
	s.hub.take(record)
	return result.ID
}

// grade publishes a board as the grader would.
func (s *stage) grade(standings schemas.Standings, sheets ...schemas.Sheet) {
	head := schemas.Head{Task: "t"}
	for _, sheet := range sheets {
		head.Sheets = append(head.Sheets, s.publish(schemas.Result{Sheet: &sheet}))
		standings.Entries = append(standings.Entries, schemas.Standing{Entrant: sheet.Entrant, Score: &sheet.Score.Points})
	}
	s.offset++
	standings.Shown, standings.Offset, standings.Entries = standings.Run == schemas.MainRun, s.offset, schemas.Rank(standings.Entries)
	standings.Heads = []string{s.publish(schemas.Result{Head: &head})}
	s.publish(schemas.Result{Standings: &standings})
}

func sheetOf(entrant string, points float64, reason string) schemas.Sheet {
	return schemas.Sheet{Task: "t", Entrant: entrant, Score: &schemas.TaskScore{Points: points}, Submissions: []schemas.Submission{{
		ID: "1", Kind: "pov", Time: 1, Verdict: "scored", Points: points, Reason: reason,
		Details: map[string]string{"counts": "true", "bucket": "the-bug"}, Tests: []schemas.Test{{Name: "one", Verdict: reason}},
	}}}
}

// everything is all that a viewer can get.
func (s *stage) everything(viewer access.Grant) string {
	all := []any{s.hub.Contests(viewer)}
	add := func(value any, err error) { all = append(all, value, fmt.Sprint(err)) }
	if visible, err := s.hub.See(viewer, Query{Contest: s.Name()}); err == nil {
		add(visible.Board(s.Context()))
		add(visible.Overview(s.Context()))
		add(visible.Details(s.Context(), ""))
		add(visible.Explain(s.Context(), viewer.Entrant))
		board, err := visible.TaskBoard(s.Context(), "t")
		add(board.Entries, err)
	}
	content, err := schemas.Marshal(all)
	logtest.Must(s.T, err)
	return string(content)
}

func (s *stage) wantUnmoved(viewer access.Grant, change func()) {
	s.Helper()
	before := s.everything(viewer)
	change()
	if after := s.everything(viewer); after != before {
		s.Errorf("%s %s saw\n%s\nand then\n%s", viewer.Role, viewer.Entrant, before, after)
	}
}

func (s *stage) wantSeen(viewer access.Grant, phrase string, want bool) {
	s.Helper()
	if all := s.everything(viewer); strings.Contains(all, phrase) != want {
		s.Errorf("%s %s sees %q: %t, in\n%s", viewer.Role, viewer.Entrant, phrase, !want, all)
	}
}

func (s *stage) version(viewer access.Grant) string {
	visible, err := s.hub.See(viewer, Query{Contest: s.Name()})
	logtest.Must(s.T, err)
	content, err := visible.Board(s.Context())
	logtest.Must(s.T, err)
	var board Board
	logtest.Must(s.T, schemas.Unmarshal(content, &board))
	return board.Version
}

func TestWhatIsHiddenChangesNothingThatIsSeen(t *testing.T) {
	log, store := backEnds(t)
	for name, test := range map[string]func(*stage){
		"a private lab": privateLab, "a frozen lab": frozenLab, "withheld scores": withheldScores, "an open task": openTask,
	} {
		t.Run(name, func(t *testing.T) {
			hub, err := Open(t.Context(), log, store, presenters, zap.NewNop())
			logtest.Must(t, err)
			test(&stage{T: t, hub: hub})
		})
	}
}

// The standings lack Personal, as stored ones do.
func privateLab(s *stage) {
	lab := schemas.Standings{Run: schemas.MainRun, Track: "lab", Independent: true, Aliases: map[string]string{"bo@example.org": "bo", "ada@example.org": "ada"}}
	bo, own := entrant("Bo@Example.org"), sheetOf("bo", 40, "wrong")
	for _, lab.Settings = range []schemas.Settings{{}, {Private: true}, {FreezeAt: 1}} {
		s.grade(lab, own)
		s.wantUnmoved(bo, func() { s.grade(lab, sheetOf("ada", 90, "pass"), own) })
		s.wantSeen(bo, `"score":40`, true)
		s.wantSeen(bo, "ada", false)
		s.wantSeen(bo, `"rank"`, false)
		s.wantSeen(organiser, "ada", true)
		for _, outsider := range []access.Grant{visitor, {Role: access.Worker}, {Role: access.Entrant, Entrant: "bo", Contest: "other"}} {
			s.wantSeen(outsider, "lab", false)
		}
	}
	visible, err := s.hub.See(bo, Query{Contest: s.Name()})
	logtest.Must(s.T, err)
	for _, name := range []string{"ada", "ada@example.org", "nobody"} {
		if _, err := visible.Details(s.Context(), name); !errors.Is(err, ErrForbidden) {
			s.Errorf("bo asks about %s: %v", name, err)
		}
	}
	lab.Settings = schemas.Settings{Public: true}
	s.grade(lab, sheetOf("ada", 90, "pass"), own)
	s.wantSeen(visitor, "ada", true)
	s.wantSeen(visitor, "example.org", false)
	s.wantUnmoved(visitor, func() { s.grade(lab, sheetOf("ada", 90, "pass"), sheetOf("bo", 40, "crash")) })
}

func frozenLab(s *stage) {
	lab := schemas.Standings{Run: schemas.MainRun, Track: "lab", Independent: true, Settings: schemas.Settings{Public: true, FreezeAt: 1}}
	frozen, ada := lab, sheetOf("ada", 90, "pass")
	frozen.Run = schemas.FrozenRun
	s.grade(frozen, ada, sheetOf("bo", 40, "wrong"))
	s.grade(lab, ada, sheetOf("bo", 40, "wrong"))
	for i, viewer := range []access.Grant{visitor, entrant("ada")} {
		before := s.version(entrant("bo"))
		s.wantUnmoved(viewer, func() { s.grade(lab, ada, sheetOf("bo", 95+float64(i), "pass")) })
		if s.version(entrant("bo")) == before {
			s.Error("bo is not told of his own new result")
		}
	}
}

func withheldScores(s *stage) {
	split := schemas.Standings{Run: schemas.MainRun, Track: "predictions", Independent: true, Withheld: true}
	for _, viewer := range []access.Grant{visitor, entrant("bo")} {
		s.grade(split, sheetOf("bo", 40, "accuracy 40"))
		s.wantUnmoved(viewer, func() { s.grade(split, sheetOf("ada", 50, "accuracy 50"), sheetOf("bo", 60, "accuracy 60")) })
	}
	// Withholding reaches a board that froze before it.
	split.Settings.FreezeAt = 1
	frozen := split
	frozen.Run, frozen.Withheld = schemas.FrozenRun, false
	s.grade(frozen, sheetOf("bo", 40, "accuracy 40"))
	s.grade(split, sheetOf("bo", 40, "accuracy 40"))
	s.wantSeen(visitor, `"bo"`, false)
	s.wantSeen(entrant("bo"), "accuracy", false)
}

func openTask(s *stage) {
	s.grade(schemas.Standings{Run: schemas.MainRun, Track: "aixcc"}, sheetOf("bo", 2, "proves the-bug")) // stored, with no deadlines
	s.wantSeen(visitor, "the-bug", false)
	for ahead, told := range map[time.Duration]bool{time.Hour: false, -time.Hour: true} {
		round := schemas.Standings{Run: schemas.MainRun, Track: "aixcc", OpenUntil: map[string]int64{"t": time.Now().Add(ahead).UnixMilli()}}
		s.grade(round, sheetOf("bo", 2, "proves the-bug"))
		s.wantSeen(visitor, "the-bug", told)
		s.wantSeen(entrant("bo"), "the-bug", told)
		s.wantSeen(organiser, "the-bug", true)
	}
}

var presenters = map[string]Presenter{"lab": {Personal: true}, "aixcc": {
	WhileOpen: func(sheet schemas.Sheet) schemas.Sheet {
		return schemas.Sheet{Task: sheet.Task, Entrant: sheet.Entrant}
	},
	Charts: func(tasks []schemas.TaskResults, _ bool) any {
		return map[string]any{"bugs": reasonsOf(tasks)}
	},
}}

func reasonsOf(tasks []schemas.TaskResults) (reasons []string) {
	for _, s := range schemas.Submissions(tasks) {
		reasons = append(reasons, s.Reason)
	}
	return reasons
}
