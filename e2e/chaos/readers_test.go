//go:build linux

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scoreline/scoreline/internal/remote/client"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/schemas"
)

// readers look at the results while faults strike. A read may fail, but one that succeeds must be right.
type readers struct {
	*trial
	// sqlReads and apiReads count those that succeeded.
	sqlReads, apiReads atomic.Int64
	// scored is the most entries that SQL has shown as scored.
	scored atomic.Int64

	// verdicts holds what SQL last said of each work.
	verdicts sync.Map

	// mu is held throughout a read of the boards.
	mu        sync.Mutex
	revisions map[string]uint64

	jobsDone int
	turn     int
}

// forget lets SQL go back to an earlier revision, for a change that restores one.
func (r *readers) forget(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	clear(r.revisions)
	r.verdicts.Clear()
	r.scored.Store(0)
}

// boardsQuery sets each board beside the sheets behind it. A whole predictions
// board has a sheet entry for each job, and a whole AIxCC board the sum of its task scores.
const boardsQuery = `
SELECT contest, max(revision), toInt64(sum(asked)), toInt64(sum(done)), toInt64(sum(listed)), toInt64(sum(judged)), max(abs(gap))
FROM (
    SELECT contest, entrant, max(revision) AS revision, sum(asked) AS asked, sum(done) AS done,
           sum(listed) AS listed, sum(judged) AS judged, sum(points) AS gap
    FROM (
        SELECT contest, '' AS entrant, revision, JSONExtractInt(body, 'standings', 'jobs', 'done') AS done,
               done + JSONExtractInt(body, 'standings', 'jobs', 'open') AS asked, 0 AS listed, 0 AS judged, 0. AS points
        FROM current_standings
        UNION ALL SELECT contest, '', 0, 0, 0, 1, verdict = 'scored', 0. FROM submission_results WHERE contest = '` + mlContest + `'
        UNION ALL SELECT contest, entrant, 0, 0, 0, 0, 0, ifNull(score, 0) FROM leaderboard WHERE contest = '` + auditContest + `'
        UNION ALL SELECT contest, entrant, 0, 0, 0, 0, 0, -score FROM task_scores WHERE contest = '` + auditContest + `'
    ) GROUP BY contest, entrant SETTINGS prefer_column_name_to_alias = 1
) GROUP BY contest`

// tolerance allows for adding the same scores in another order.
const tolerance = 1e-6

// repeat reads until ctx ends, or a read is wrong.
func repeat(ctx context.Context, pace time.Duration, read func(context.Context) error) error {
	for lasts(ctx, pace) {
		if err := read(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *readers) readSQL(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, rows, err := r.store.Query(ctx, boardsQuery, nil)
	if err != nil {
		return nil //nolint:nilerr // ClickHouse is down; the trial fails if it stays so
	}
	if len(rows) < len(r.revisions) {
		return fmt.Errorf("SQL: a board has vanished: %v", rows)
	}
	for _, row := range rows {
		contest, revision := row[0].(string), row[1].(uint64)
		asked, done, listed, judged, gap := row[2].(int64), row[3].(int64), row[4].(int64), row[5].(int64), row[6].(float64)
		switch {
		case revision < r.revisions[contest]:
			return fmt.Errorf("SQL: %s went back from revision %d to %d", contest, r.revisions[contest], revision)
		case gap > tolerance:
			return fmt.Errorf("SQL: in revision %d of %s, a score is %v from the sum of its task scores", revision, contest, gap)
		case contest == mlContest && (asked != listed || done != judged):
			return fmt.Errorf("SQL: revision %d of %s has %d of %d jobs done, but %d of %d entries scored", revision, contest, done, asked, judged, listed)
		case contest == mlContest:
			r.scored.Store(judged)
		}
		r.revisions[contest] = revision
	}
	r.sqlReads.Add(1)
	return nil
}

func (r *readers) readAPI(ctx context.Context) error {
	const contests = "/v1/contests/"
	ml, audit := live.Board{Scores: live.Scores{Jobs: &schemas.JobCounts{}}}, live.Board{}
	if r.get(ctx, contests+mlContest, &ml) {
		if ml.Jobs.Done < r.jobsDone {
			return fmt.Errorf("API: %s went back from %d jobs done to %d", mlContest, r.jobsDone, ml.Jobs.Done)
		}
		r.jobsDone = ml.Jobs.Done
	}
	if !r.get(ctx, contests+auditContest, &audit) || len(audit.Entries) == 0 {
		return nil
	}
	r.turn++
	var e live.Explanation
	if !r.get(ctx, contests+auditContest+"/explanation?entrant="+audit.Entries[r.turn%len(audit.Entries)].Entrant, &e) || e.Standing == nil || e.Standing.Score == nil {
		return nil
	}
	sum := 0.0
	for _, task := range e.Tasks {
		if task.Sheet.Score != nil {
			sum += task.Sheet.Score.Points
		}
	}
	if math.Abs(sum-*e.Standing.Score) > tolerance {
		return fmt.Errorf("API: %s has the score %v, but task scores that add up to %v", e.Entrant, *e.Standing.Score, sum)
	}
	r.apiReads.Add(1)
	return nil
}

// get reports whether the API answered.
func (r *readers) get(ctx context.Context, path string, into any) bool {
	body, err := client.Client{URL: r.url()}.Do(ctx, http.MethodGet, path, "", nil)
	if err != nil {
		return false
	}
	defer body.Close()
	return json.NewDecoder(body).Decode(into) == nil
}
