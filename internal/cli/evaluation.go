package cli

import (
	"context"
	"crypto/rand"
	"maps"

	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/pipeline"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
)

// openSandbox honours --no-sandbox.
func (a *app) openSandbox(ctx context.Context) (*sandbox.Sandbox, error) {
	if a.noSandbox {
		return sandbox.Unconfined(), nil
	}
	return sandbox.New(ctx, a.config.PrivateFolders()...)
}

// needSandbox stops a command before it publishes jobs that could not be run.
func (s *scoring) needSandbox() error {
	if s.noWait || s.config.OnlyWait {
		return nil
	}
	_, err := s.config.Sandbox()
	return err
}

// process runs an errand, and tells the user of its jobs.
func (a *app) process(ctx context.Context, p *pipeline.Pipeline, errand pipeline.Errand) error {
	meter := &progress{app: a}
	errand.Progress = meter.update
	evaluated, err := p.Process(ctx, errand)
	meter.clear()
	if err != nil {
		return err
	}
	jobs, err := p.Jobs(ctx, errand.Contest)
	if evaluated > 0 || jobs.Done > 0 {
		a.tell("Evaluated %s here; the standings rest on %s", count(evaluated, "job"), count(jobs.Done, "verdict"))
	}
	return err
}

// publishRedo asks again for the jobs that errored, and for any that the user
// wants run again. With neither, it publishes nothing.
func (s *scoring) publishRedo(ctx context.Context, p *pipeline.Pipeline, contest *inputs.Contest) error {
	var before schemas.JobCounts
	if p.Store != nil {
		var err error
		if before, err = p.Jobs(ctx, s.contest); err != nil {
			return err
		}
	}
	if before.Errored == 0 && !s.force && len(s.forceIDs) == 0 {
		return nil
	}
	var redo schemas.Redo
	if held, ok := contest.Current(schemas.KindRedo); ok {
		if err := schemas.Unmarshal(held.Data, &redo); err != nil {
			return err
		}
	}
	redo.Attempt++
	salt, salts := rand.Text(), map[string]string{}
	if s.force {
		redo.Salt = salt
	}
	maps.Copy(salts, redo.Salts)
	for _, id := range s.forceIDs {
		salts[id] = salt
	}
	redo.Salts = salts
	return contest.Set(ctx, schemas.KindRedo, redo)
}
