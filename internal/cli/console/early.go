package console

import (
	"context"
	"errors"
	"sync"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/track/host"
)

// runBesideOpening is Run for a large input, which is read while ClickHouse starts.
func (s *Scorer) runBesideOpening(ctx context.Context, input host.Input) (err error) {
	opening, abandon := context.WithCancel(ctx)
	defer abandon()
	open := sync.OnceValues(func() (*deployment.Pipeline, error) { return deployment.Open(opening, s.Config, deployment.Scorer) })
	go open() //nolint:errcheck // the calls below get its result
	used := false
	err = s.Read(ctx, input.Read, func(in *host.Batch) error {
		used = true
		p, err := open()
		if err != nil {
			return err
		}
		return errors.Join(s.score(ctx, p, in, true), p.Close())
	})
	if !used {
		abandon()
		if p, failure := open(); failure == nil {
			err = errors.Join(err, p.Close())
		}
	}
	return err
}
