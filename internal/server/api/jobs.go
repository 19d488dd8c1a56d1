package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/processors/grade"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/processors/view"
	"github.com/scoreline/scoreline/producers/publish"
)

const (
	// A job is listed with the start of its cause and the end of its log.
	maxCauseBytes = 2 << 10
	maxLogBytes   = 8 << 10
	// restFactor keeps listing to a fifth of a processor while a large contest is changing.
	restFactor = 4
)

var stateNames = map[grading.State]string{grading.Open: "open", grading.Blocked: "blocked", grading.Errored: "errored"}

// unfinishedJob is one that a score waits for.
type unfinishedJob struct {
	Key     string `json:"key"`
	State   string `json:"state"`
	Contest string `json:"contest"`
	Task    string `json:"task"`
	// Entrant is empty for a task's own job, and else the first who needs it.
	Entrant string `json:"entrant"`
	Kind    string `json:"kind"`
	Label   string `json:"label"`
	Cause   string `json:"cause"`
	Log     string `json:"log"`
	Cure    string `json:"cure"`
}

// retried counts what was asked for again.
type retried struct {
	Retried int `json:"retried"`
}

func (s *Server) jobRoutes() []route.Route {
	return []route.Route{
		{Pattern: "GET " + route.ContestPath + "/jobs", Summary: "List the errored, blocked and open jobs, in that order, with their causes",
			Query: []string{"state", "offset", "limit"}, Gives: []unfinishedJob{}, Handle: s.listJobs},
		{Pattern: "POST " + route.ContestPath + "/retry", Summary: "Run the errored jobs again, or the one whose key is `job`",
			Query: []string{"job"}, Gives: retried{}, Handle: s.retryJobs},
	}
}

// jobList is the last listing of a contest's jobs. Making one takes grading the contest.
type jobList struct {
	mu     sync.Mutex
	jobs   []view.Unfinished
	offset int64
	// restUntil is zero before the first listing.
	restUntil time.Time
}

// unfinished returns a list that must not be changed.
func (s *Server) unfinished(ctx context.Context, contest string) ([]view.Unfinished, error) {
	counted, err := s.Hub.JobsOf(contest)
	if err != nil || counted.Settled() {
		s.jobLists.Delete(contest)
		return nil, err
	}
	held, _ := s.jobLists.LoadOrStore(contest, &jobList{})
	list, _ := held.(*jobList)
	list.mu.Lock()
	defer list.mu.Unlock()
	start := time.Now()
	if !list.restUntil.IsZero() && (list.offset == counted.Offset || start.Before(list.restUntil)) {
		return list.jobs, nil
	}
	jobs, err := grade.Unfinished(ctx, s.Pipeline.Log, s.Pipeline.Tracks(), contest)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(jobs, func(a, b view.Unfinished) int { return cmp.Compare(b.State, a.State) })
	list.jobs, list.offset, list.restUntil = jobs, counted.Offset, start
	if took := time.Since(start); took > time.Second/2 {
		list.restUntil = time.Now().Add(restFactor * took)
	}
	return jobs, nil
}

func (s *Server) listJobs(c *route.Call) error {
	offset, limit, err := stretch(c)
	if err != nil {
		return err
	}
	state := c.Query("state")
	if !slices.Contains([]string{"", "open", "blocked", "errored"}, state) {
		return publish.Refusef("state must be open, blocked or errored, not %q", state)
	}
	jobs, err := s.unfinished(c.Ctx, c.Request.PathValue("contest"))
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(job view.Unfinished) bool { return state != "" && state != stateNames[job.State] })
	jobs = jobs[min(offset, len(jobs)):]
	listed := make([]unfinishedJob, min(limit, len(jobs)))
	for i := range listed {
		listed[i] = describeJob(jobs[i])
	}
	return c.JSON(listed, err)
}

func describeJob(job view.Unfinished) unfinishedJob {
	cause, log, _ := strings.Cut(strings.TrimSpace(cmp.Or(job.Problem, "it is waiting for a worker, or running")), "\n")
	if len(cause) > maxCauseBytes {
		cause = cause[:maxCauseBytes] + "..."
	}
	if len(log) > maxLogBytes {
		log = "..." + log[len(log)-maxLogBytes:]
	}
	return unfinishedJob{
		Key: job.Key, State: stateNames[job.State], Contest: job.Contest, Task: job.Task, Entrant: job.Entrant, Kind: job.Kind, Label: job.Label,
		Cause: strings.ToValidUTF8(cause, ""), Log: strings.ToValidUTF8(log, ""), Cure: cureOf(job.State, cause),
	}
}

func cureOf(state grading.State, cause string) string {
	switch {
	case state == grading.Open:
		return "Wait. If no job ends, check that a worker is running."
	case state == grading.Blocked:
		return "Supply what the cause names, and the job runs by itself."
	case strings.Contains(cause, blob.ErrMissing.Error()), strings.Contains(cause, blob.ErrCorrupt.Error()):
		return "A stored file is lost or damaged. Score or upload it again, or restore it from a backup and retry."
	}
	return "Mend the cause and retry. If it lies in the task's own files, correct them and score the contest again."
}

func (s *Server) retryJobs(c *route.Call) error {
	name, key := c.Request.PathValue("contest"), c.Query("job")
	counted, err := s.Hub.JobsOf(name)
	if err != nil {
		return err
	}
	count := counted.Jobs.Errored
	retry := func(contest *publish.Contest) error { return contest.Retry(c.Ctx, "") }
	if key != "" {
		if err := s.checkErrored(c.Ctx, name, key); err != nil {
			return err
		}
		count = 1
		retry = func(contest *publish.Contest) error { return contest.RetryJob(c.Ctx, key) }
	}
	if err = s.Publish(c.Ctx, name, "", retry); err == nil && count > 0 {
		err = c.Record(name, "retried %s", report.Count(count, "errored job"))
	}
	return c.JSON(retried{count}, err)
}

func (s *Server) checkErrored(ctx context.Context, contest, key string) error {
	jobs, err := s.unfinished(ctx, contest)
	at := slices.IndexFunc(jobs, func(job view.Unfinished) bool { return job.Key == key })
	switch {
	case err != nil:
		return err
	case at < 0:
		return route.Fail(http.StatusNotFound, "no score waits for the job %q; it may have ended", key)
	case jobs[at].State != grading.Errored:
		return route.Fail(http.StatusConflict, "the job is %s, and only an errored one can be retried", stateNames[jobs[at].State])
	}
	return nil
}
