package autoscan

import (
	"net/http"
	"sync/atomic"

	"github.com/scoreline/scoreline/internal/server/route"
)

type progressReport struct {
	Fraction float64 `json:"fraction"`
	Stage    string  `json:"stage"`
}

type runProgress = atomic.Pointer[progressReport]

// track shows a request's progress under a token until finish. It never goes backwards.
func (a *adapter) track(token string) (report Progress, finish func()) {
	latest := new(runProgress)
	latest.Store(&progressReport{Stage: "Fetching submissions"})
	if token != "" {
		a.progress.Store(token, latest)
	}
	report = func(fraction float64, stage string) {
		latest.Store(&progressReport{max(fraction, latest.Load().Fraction), stage})
	}
	return report, func() { a.progress.CompareAndDelete(token, latest) }
}

func (a *adapter) showProgress(c *route.Call) error {
	held, _ := a.progress.Load(c.Request.PathValue("token"))
	latest, ok := held.(*runProgress)
	if !ok {
		return route.Fail(http.StatusNotFound, "no request with this progress_token is under way")
	}
	return c.JSON(latest.Load(), nil)
}
