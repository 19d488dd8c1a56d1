// Package lookup finds the results that a user names, however loosely, or says which there are.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/format/spelling"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// StandingsOf returns a run's current standings, or says which there are.
// The run "" is the one that is shown.
func StandingsOf(ctx context.Context, p *deployment.Pipeline, contest, run string) (*schemas.Standings, error) {
	standings, err := p.Store.Board(ctx, contest, run, "")
	if !errors.Is(err, clickhouse.ErrNoStandings) {
		return standings, err
	}
	all, err := p.Store.Published(ctx, "")
	if err != nil {
		return nil, err
	}
	var contests, runs []string
	for _, result := range all {
		if contests = append(contests, result.Contest); result.Contest == contest {
			runs = append(runs, result.Standings.Run)
		}
	}
	if len(runs) > 0 {
		return nil, notFound("run", run, runs)
	}
	return nil, notFound("contest", contest, slices.Compact(contests))
}

func notFound(kind, name string, known []string) error {
	if len(known) == 0 {
		return publish.Refusef("there is no %s %q, nor any other", kind, name)
	}
	if len(known) > 1 {
		return publish.Refusef("there is no %s %q; choose from %s. The nearest is %q", kind, name, SomeOf(known), spelling.Nearest(name, known))
	}
	return publish.Refusef("there is no %s %q; choose from %s", kind, name, known[0])
}

// SomeOf lists the first dozen names.
func SomeOf(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Pick finds the id that the user means: by the id itself, in any letter case,
// by its name, or by its first few characters.
func Pick(kind, wanted string, names map[string]string) (string, error) {
	const shortestPrefix = 8 // the first group of a UUID
	ids := slices.Sorted(maps.Keys(names))
	for _, means := range []func(id string) bool{
		func(id string) bool { return id == wanted },
		func(id string) bool { return strings.EqualFold(id, wanted) || strings.EqualFold(names[id], wanted) },
		func(id string) bool {
			return len(wanted) >= shortestPrefix && len(id) == 36 && strings.HasPrefix(id, strings.ToLower(wanted))
		},
	} {
		switch found := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !means(id) }); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return "", publish.Refusef("%q could mean any of %s", wanted, SomeOf(found))
		}
	}
	return "", notFound(kind, wanted, ids)
}

// Selection is the part of a contest's results that a command was asked for.
type Selection struct {
	Contest, Run, Split, Task, Entrant string
}

// Standings are those of the selected run and split.
func (s Selection) Standings(ctx context.Context, p *deployment.Pipeline) (*schemas.Standings, error) {
	standings, err := StandingsOf(ctx, p, s.Contest, s.Run)
	switch split := strings.ToLower(s.Split); {
	case err != nil || split == "" || split == standings.Split:
		return standings, err
	case !slices.Contains(standings.Splits, split):
		return nil, notFound("split", split, standings.Splits)
	default:
		return StandingsOf(ctx, p, s.Contest, schemas.BoardName(standings.RunName(), split))
	}
}

// Load fills in the exact names of the task and entrant, and returns their results.
func (s *Selection) Load(ctx context.Context, p *deployment.Pipeline) (*schemas.Standings, []schemas.TaskResults, error) {
	standings, err := s.Standings(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	if s.Entrant != "" {
		if s.Entrant, err = FindEntrant(ctx, p, s.Contest, standings, s.Entrant); err != nil {
			return nil, nil, err
		}
	}
	tasks, err := p.Store.Tasks(ctx, s.Contest, standings, s.Entrant)
	if err != nil || s.Task == "" {
		return standings, tasks, err
	}
	names := map[string]string{}
	for _, task := range tasks {
		names[task.ID], _, _ = strings.Cut(task.Title, " (")
	}
	if s.Task, err = Pick("task", s.Task, names); err != nil {
		return nil, nil, err
	}
	return standings, slices.DeleteFunc(tasks, func(t schemas.TaskResults) bool { return t.ID != s.Task }), nil
}

// FindEntrant returns the id of the entrant whom the user means.
func FindEntrant(ctx context.Context, p *deployment.Pipeline, contest string, standings *schemas.Standings, wanted string) (string, error) {
	names := map[string]string{}
	for _, entry := range standings.Entries {
		names[entry.Entrant] = entry.Labels["name"]
	}
	if id, err := Pick("entrant", wanted, names); err == nil {
		return id, nil
	}
	if id := standings.Aliases[strings.ToLower(wanted)]; id != "" {
		return id, nil
	}
	// An entrant who is ignored has results, but no place on the leaderboard.
	tasks, err := p.Store.Tasks(ctx, contest, standings, "")
	if err != nil {
		return "", err
	}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			names[sheet.Entrant] += ""
		}
	}
	return Pick("entrant", wanted, names)
}

// Side is Load, for a comparison.
func (s Selection) Side(ctx context.Context, p *deployment.Pipeline) (report.Side, error) {
	standings, tasks, err := s.Load(ctx, p)
	return report.Side{Standings: standings, Tasks: tasks}, err
}

// Provisional reports whether any score may still change.
func Provisional(standings *schemas.Standings) bool {
	return standings.Error != "" || slices.ContainsFunc(standings.Entries, func(e schemas.Standing) bool { return e.Provisional })
}
