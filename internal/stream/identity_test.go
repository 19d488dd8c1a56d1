package stream_test

import (
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
)

func TestRacingCallersAgreeOnALogsOwnIdentity(t *testing.T) {
	log, names := stagetest.NewLog(t), make([]string, 8)
	var group errgroup.Group
	for i := range names {
		group.Go(func() (err error) {
			names[i], err = stream.Identity(t.Context(), log)
			return err
		})
	}
	logtest.Must(t, group.Wait())
	later, err := stream.Identity(t.Context(), log)
	logtest.Must(t, err)
	if later == "" || !slices.Equal(slices.Compact(names), []string{later}) {
		t.Errorf("identities = %q and later %q, want one name", names, later)
	}
	if other, err := stream.Identity(t.Context(), stagetest.NewLog(t)); err != nil || other == later {
		t.Errorf("another log's identity = %q, %v; want a different one", other, err)
	}
}
