package scantron

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestABatchOutlivesACancelledSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := batcher[string]{send: func(ctx context.Context, calls []*call[string]) {
			for _, c := range calls {
				c.job.ID, c.err = c.in, ctx.Err()
			}
		}}
		ctx, cancel := context.WithCancel(t.Context())
		var senderErr, err error
		var job remoteJob
		go func() { _, senderErr = b.do(ctx, "sender") }()
		synctest.Wait()
		done := make(chan struct{})
		go func() { job, err = b.do(t.Context(), "other"); close(done) }()
		synctest.Wait()
		cancel()
		<-done
		synctest.Wait()
		if !errors.Is(senderErr, context.Canceled) || err != nil || job.ID != "other" {
			t.Errorf("the sender got %v, and the other %+v, %v", senderErr, job, err)
		}
	})
}
