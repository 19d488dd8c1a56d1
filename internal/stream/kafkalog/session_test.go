package kafkalog

import (
	"context"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
)

func TestASessionThatTheBrokersRefuseIsReportedWithItsFix(t *testing.T) {
	t.Parallel()
	cfg := config(t)
	cfg.Session = MinSession
	err := open(t, cfg).Join(t.Context(), "g", []string{logtest.Topic}, func(context.Context, stream.Claim) error {
		t.Error("the member was given a partition")
		return context.Canceled
	})
	wantError(t, err, "a session of 1s", "--kafka-session", "group.min.session.timeout.ms")
}
