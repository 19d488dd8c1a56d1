// Package worker evaluates jobs for a server that it reaches only by HTTP.
package worker

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v4"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/remote/client"
	"github.com/scoreline/scoreline/internal/remote/lease"
	"github.com/scoreline/scoreline/schemas"
)

const (
	leases = "/v1/work/leases"
	// callTime bounds one request, the wait for a job included.
	callTime = time.Minute
	// farewellTime is how long a worker that is stopping tries to hand a job back.
	farewellTime = 2 * time.Second
)

type worker struct {
	server client.Client
	pool   *evaluator.Pool
	logger *zap.Logger
	builds *builds
}

// Run takes jobs until ctx ends, or the server refuses the worker. It waits out
// any outage. The config's Dir is for its copies of files and its builds.
func Run(ctx context.Context, server client.Client, config evaluator.Config) (err error) {
	if config.Blobs, err = blob.Over(files{server}, filepath.Join(config.Dir, "blobs")); err != nil {
		return err
	}
	config.Dir = filepath.Join(config.Dir, "builds")
	w := worker{server, evaluator.NewPool(config), config.Logger, &builds{}}
	group, working := errgroup.WithContext(ctx)
	for range config.Workers {
		group.Go(func() error {
			for {
				var taken []lease.Lease
				if err := w.call(working, http.MethodPost, leases, w.builds.wish(), &taken); err != nil {
					return err
				}
				for _, l := range taken {
					w.do(working, l)
				}
			}
		})
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// do abandons a job once its lease is lost, since another worker has it by then.
func (w worker) do(ctx context.Context, l lease.Lease) {
	path := leases + "/" + l.ID
	held, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	go func() {
		for renewals := time.Tick(time.Duration(l.Seconds * float64(time.Second) / 4)); held.Err() == nil; {
			select {
			case <-held.Done():
			case <-renewals:
				if err := w.call(held, http.MethodPost, path+"/renewal", nil, nil); err != nil {
					lose(err)
				}
			}
		}
	}()
	w.builds.note(lease.BuildOf(l.Job))
	verdict, err := w.pool.Evaluate(held, l.Job)
	if err == nil {
		err = w.call(ctx, http.MethodPost, path+"/verdict", verdict, nil)
	}
	if ctx.Err() != nil {
		farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTime)
		defer cancel()
		_ = w.call(farewell, http.MethodDelete, path, nil, nil) // or else the lease expires
	} else if err != nil {
		w.logger.Warn("gave up a job", zap.String("job", l.Job.Label), zap.Error(errors.Join(err, context.Cause(held))))
	}
}

// call repeats a request until the server answers it, or refuses it.
func (w worker) call(ctx context.Context, method, path string, request, answer any) error {
	content, err := schemas.Marshal(request)
	if err != nil {
		return err
	}
	delays := backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(0), backoff.WithMaxInterval(5*time.Second))
	return backoff.RetryNotify(func() error {
		ctx, cancel := context.WithTimeout(ctx, callTime)
		defer cancel()
		body, err := w.server.Do(ctx, method, path, "application/json", bytes.NewReader(content))
		if status := statusOf(err); status != 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			return backoff.Permanent(err)
		} else if err != nil {
			return err
		}
		defer body.Close()
		reply, err := io.ReadAll(body)
		if err != nil || answer == nil {
			return err
		}
		return schemas.Unmarshal(reply, answer)
	}, backoff.WithContext(delays, ctx), func(err error, _ time.Duration) {
		w.logger.Warn("cannot reach the server; still trying", zap.Error(err))
	})
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Status
	}
	return 0
}
