package track

import (
	"context"
	"sync"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/server/dashboard"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/producers/upload"
)

// List is the tracks of a program.
type List []Track

// Find returns the track of that name, or one that does nothing.
func (l List) Find(name string) Track {
	for _, t := range l {
		if t.Spec.Name == name {
			return t
		}
	}
	return Track{}
}

// Equip gives a deployment every track's rules and evaluators, and its sandbox.
func (l List) Equip(ctx context.Context, config *deployment.Config) {
	for _, t := range l {
		config.Tracks = append(config.Tracks, t.Spec)
		config.Evaluators = append(config.Evaluators, t.Evaluators...)
	}
	config.Sandbox = sync.OnceValues(func() (*sandbox.Sandbox, error) {
		if config.Unconfined {
			return sandbox.Unconfined(), nil
		}
		return sandbox.New(ctx, config.PrivateFolders()...)
	})
}

// Fields are those of all tracks' submissions.
func (l List) Fields() (fields []upload.Field) {
	for _, t := range l {
		fields = append(fields, t.Uploads.Fields...)
	}
	return fields
}

// Webs returns each track's, by its name.
func (l List) Webs() map[string]dashboard.Web {
	webs := map[string]dashboard.Web{}
	for _, t := range l {
		webs[t.Spec.Name] = t.Web
	}
	return webs
}

// Presenters returns each track's, by its name.
func (l List) Presenters() map[string]live.Presenter {
	presenters := map[string]live.Presenter{}
	for _, t := range l {
		t.Presenter.Personal = t.Spec.Personal
		presenters[t.Spec.Name] = t.Presenter
	}
	return presenters
}
