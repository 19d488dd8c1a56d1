package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/format/spelling"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/sinks/clickhouse"
)

// standingsOf returns a run's current standings, or says which there are.
// The run "" is the one that is shown.
func standingsOf(ctx context.Context, p *deployment.Pipeline, contest, run string) (*schemas.Standings, error) {
	standings, err := p.Store.Board(ctx, contest, run, "")
	if !errors.Is(err, clickhouse.ErrNoStandings) {
		return standings, err
	}
	all, err := p.Store.AllStandings(ctx, "")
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
		return fmt.Errorf("there is no %s %q, nor any other", kind, name)
	}
	if len(known) > 1 {
		return fmt.Errorf("there is no %s %q; choose from %s. The nearest is %q", kind, name, someOf(known), spelling.Nearest(name, known))
	}
	return fmt.Errorf("there is no %s %q; choose from %s", kind, name, known[0])
}

func someOf(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// pick finds the id that the user means: by the id itself, in any letter case,
// by its name, or by its first few characters.
func pick(kind, wanted string, names map[string]string) (string, error) {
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
			return "", fmt.Errorf("%q could mean any of %s", wanted, someOf(found))
		}
	}
	return "", notFound(kind, wanted, ids)
}

// selection is the part of a contest's results that a command was asked for.
type selection struct {
	contest, run, split, task, entrant string
}

func (s selection) standings(ctx context.Context, p *deployment.Pipeline) (*schemas.Standings, error) {
	standings, err := standingsOf(ctx, p, s.contest, s.run)
	switch split := strings.ToLower(s.split); {
	case err != nil || split == "" || split == standings.Split:
		return standings, err
	case !slices.Contains(standings.Splits, split):
		return nil, notFound("split", split, standings.Splits)
	default:
		return standingsOf(ctx, p, s.contest, schemas.BoardName(standings.RunName(), split))
	}
}

// load fills in the exact names of the task and entrant, and returns their results.
func (s *selection) load(ctx context.Context, p *deployment.Pipeline) (*schemas.Standings, []clickhouse.Task, error) {
	standings, err := s.standings(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	if s.entrant != "" {
		if s.entrant, err = findEntrant(ctx, p, s.contest, standings, s.entrant); err != nil {
			return nil, nil, err
		}
	}
	tasks, err := p.Store.Tasks(ctx, s.contest, standings, s.entrant)
	if err != nil || s.task == "" {
		return standings, tasks, err
	}
	names := map[string]string{}
	for _, task := range tasks {
		names[task.ID], _, _ = strings.Cut(task.Title, " (")
	}
	if s.task, err = pick("task", s.task, names); err != nil {
		return nil, nil, err
	}
	return standings, slices.DeleteFunc(tasks, func(t clickhouse.Task) bool { return t.ID != s.task }), nil
}

func findEntrant(ctx context.Context, p *deployment.Pipeline, contest string, standings *schemas.Standings, wanted string) (string, error) {
	names := map[string]string{}
	for _, entry := range standings.Entries {
		names[entry.Entrant] = entry.Labels["name"]
	}
	if id, err := pick("entrant", wanted, names); err == nil {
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
	return pick("entrant", wanted, names)
}
