package retry

import (
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/schemas"
)

func TestDelaysGrowUntilTheFaultIsMendedOrAnotherComes(t *testing.T) {
	p, _ := Stage(stagetest.NewLog(t), nil, time.Hour).Open().(*processor)
	for offset, step := range []struct {
		jobs schemas.JobCounts
		want time.Duration
	}{
		{schemas.JobCounts{Errored: 1}, time.Hour},
		{schemas.JobCounts{Open: 1}, 0},
		{schemas.JobCounts{Errored: 1}, 3 * time.Hour},
		{schemas.JobCounts{Errored: 1}, lastDelay},
		{schemas.JobCounts{Errored: 2}, time.Hour},
		{schemas.JobCounts{Done: 2}, 0},
		{schemas.JobCounts{Errored: 1}, time.Hour},
	} {
		result := schemas.Result{Contest: "c", Standings: &schemas.Standings{Run: schemas.MainRun, AllJobs: step.jobs}}
		logtest.Must(t, result.Seal())
		record, err := stream.Event(schemas.TopicResults, "c", result.ID, &result)
		logtest.Must(t, err)
		record.Offset = int64(offset)
		logtest.Must(t, p.Take(t.Context(), record, nil))
		count, first := p.Unfinished()
		if step.want == 0 && count == 0 {
			continue
		}
		if count != 1 || first != record.Offset || p.contests["c"].delay != step.want {
			t.Fatalf("step %d: %d wait from offset %d, with %+v; want a delay of %v", offset, count, first, p.contests["c"], step.want)
		}
		p.contests["c"].at = time.Now()
		logtest.Must(t, p.Flush(t.Context(), nil))
	}
}
