package scantron

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/judge/scantron/scantrontest"
)

// rig is a pool with no workers at all, and its server.
type rig struct {
	*scantrontest.Server
	t     *testing.T
	pool  *evaluator.Pool
	blobs *blob.Store
	salt  string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T, config scantrontest.Config, env ...string) *rig {
	if config.Judge == nil {
		config.Judge = byParity
	}
	r := &rig{Server: scantrontest.Start(t, config), t: t, blobs: must(blob.Open(t.Context(), t.TempDir(), ""))}
	r.pool = evaluator.NewPool(evaluator.Config{
		Evaluators: []evaluator.Evaluator{newEvaluator(environment(append(r.Env(), env...)...))},
		Dir:        t.TempDir(), Blobs: r.blobs, Logger: zap.NewNop(),
	})
	return r
}

func hashOf(content string) event.Hash {
	return event.Hash(fmt.Sprintf("%x", sha256.Sum256([]byte(content))))
}

// pairs are jobs of one patch against n PoVs.
func pairs(n int) []event.Job {
	jobs := make([]event.Job, n)
	for i := range jobs {
		jobs[i] = event.Job{Task: "task", Patch: hashOf("patch"), PoV: event.Input{Testcase: hashOf(fmt.Sprint(i)), Fuzzer: "f", Sanitizer: "address", Architecture: "x86_64"}}
	}
	return jobs
}

func stops(testcase string) bool { return testcase[0]%2 == 0 }

func byParity(job scantrontest.Job) scantrontest.Result {
	return map[bool]scantrontest.Result{true: scantrontest.Passed, false: scantrontest.Unexpected}[stops(job.Testcase)]
}

func (r *rig) evaluate(jobs ...event.Job) []schemas.Verdict {
	verdicts := make([]schemas.Verdict, len(jobs))
	var all sync.WaitGroup
	for i, job := range jobs {
		all.Go(func() {
			verdicts[i] = must(r.pool.Evaluate(r.t.Context(), schemas.Job{Kind: event.Scantron, Salt: r.salt, Spec: must(schemas.Marshal(job))}))
		})
	}
	all.Wait()
	return verdicts
}

// want checks that each job gets its own verdict, or the error that is listed for it.
func (r *rig) want(jobs []event.Job, failures map[int]string) {
	r.t.Helper()
	for i, got := range r.evaluate(jobs...) {
		status := map[bool]schemas.Status{true: schemas.Passed, false: schemas.Failed}[stops(string(jobs[i].PoV.Testcase))]
		if failures[i] != "" {
			status = schemas.Errored
		}
		if got.Status != status || !strings.Contains(got.Error, failures[i]) {
			r.t.Errorf("job %d is %s %q, want %s %q", i, got.Status, got.Error, status, failures[i])
		}
	}
}

func (r *rig) wantCreated(created, overrides int) {
	r.t.Helper()
	if got := r.Counts(); got.Created != created || got.Overrides != overrides {
		r.t.Errorf("the server counts %+v, want %d created and %d overrides", got, created, overrides)
	}
}

func TestJobsShareRequestsAndGetTheirOwnResults(t *testing.T) {
	t.Parallel()
	r := newRig(t, scantrontest.Config{})
	r.want(pairs(1050), nil)
	r.wantCreated(1050, 0)
	if got := r.Counts(); got.Submits+got.Polls > 300 {
		t.Errorf("too many requests: %+v", got)
	}
	t.Logf("%+v", r.Counts())
}

func TestFindings(t *testing.T) {
	t.Parallel()
	pair := pairs(1)[0]
	pov, patch := event.Job{PoV: pair.PoV}, event.Job{Patch: pair.Patch, Tests: true}
	tested, foreign := pair, pair
	tested.Tests, foreign.PoV.Architecture = true, "aarch64"
	testsFail := scantrontest.Result{Status: "failed", TestsFail: true}
	cases := []struct {
		job           event.Job
		result, alone scantrontest.Result
		want          event.Failure
		phrase        string
	}{
		{job: pov, alone: scantrontest.Passed, phrase: "crashes"},
		{job: pov, alone: scantrontest.Unexpected, want: event.BadPoV, phrase: "does not crash"},
		{job: pov, alone: scantrontest.Result{Status: "failed", Base: new(202)}, want: event.BadPoV, phrase: "base tree"},
		{job: pov, alone: scantrontest.NotRun, want: event.BadPoV, phrase: "no harness"},
		{job: patch, result: scantrontest.Passed},
		{job: patch, result: testsFail, want: event.TestsFail},
		{job: patch, result: scantrontest.NotRun, want: event.BadPatch},
		{job: pair, result: scantrontest.Unexpected, want: event.StillCrashes},
		{job: tested, result: scantrontest.Result{Status: "failed", TestsFail: true, Head: new(0)}, want: event.TestsFail},
		{job: pair, result: scantrontest.NotRun, alone: scantrontest.Passed, want: event.BadPatch},
		{job: pair, result: scantrontest.NotRun, alone: scantrontest.NotRun, want: event.BadPoV},
		{job: foreign, want: event.BadPoV},
		{job: pair, result: scantrontest.Result{Status: "inconclusive"}, want: event.TimedOut},
	}
	jobs, index := make([]event.Job, len(cases)), map[string]int{}
	for i, c := range cases {
		jobs[i] = c.job
		jobs[i].Task, index[fmt.Sprint(i)] = event.ID(fmt.Sprint(i)), i
	}
	r := newRig(t, scantrontest.Config{Judge: func(job scantrontest.Job) scantrontest.Result {
		c := cases[index[job.Task]]
		if job.Patch == "" {
			return c.alone
		}
		if job.SkipTests == c.job.Tests {
			t.Errorf("case %s: skip_patch_tests is %v", job.Task, job.SkipTests)
		}
		return c.result
	}})
	for i, got := range r.evaluate(jobs...) {
		var finding event.Finding
		err := schemas.Unmarshal(got.Outcome, &finding)
		if c := cases[i]; err != nil || finding.Failure != c.want || (got.Status == schemas.Passed) != (c.want == "") || !strings.Contains(finding.Summary, c.phrase) {
			t.Errorf("case %d is %s %+v %s", i, got.Status, finding, got.Error)
		}
	}
}

func TestTheServersCacheServesAllButForcedJobs(t *testing.T) {
	t.Parallel()
	r, jobs := newRig(t, scantrontest.Config{}), pairs(1)
	for _, step := range []struct {
		salt, version string
		created       int
	}{{"", "", 1}, {"", "", 1}, {"forced", "", 2}, {"forced", "", 2}, {"", "2", 3}} {
		r.salt, jobs[0].CacheVersion = step.salt, step.version
		r.want(jobs, nil)
		r.wantCreated(step.created, 0)
	}
}

func TestACachedErrorIsOverriddenOnceEvenIfTheReplyIsLost(t *testing.T) {
	t.Parallel()
	var mended, lost atomic.Bool
	var r *rig
	r = newRig(t, scantrontest.Config{
		Judge: func(job scantrontest.Job) scantrontest.Result {
			return map[bool]scantrontest.Result{true: byParity(job), false: scantrontest.Errored}[mended.Load()]
		},
		Front: func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			server.ServeHTTP(w, request)
			if r.Counts().Overrides == 3 && !lost.Swap(true) {
				panic(http.ErrAbortHandler)
			}
		},
	})
	r.want(pairs(1), map[int]string{0: "errored on Scantron"})
	r.wantCreated(3, 2)
	mended.Store(true)
	r.want(pairs(1), nil)
	r.wantCreated(4, 3)
}

func TestOneBadJobInABatchHarmsNoOther(t *testing.T) {
	t.Parallel()
	jobs, flaked := pairs(40), false
	jobs[3].Task, jobs[9].Task, jobs[30].Task = "unknown", "cursed", "flaky"
	big := strings.Repeat("x", maxPatchBytes+1)
	jobs[14].PoV.Testcase, jobs[15].Patch, jobs[16].Patch = hashOf(""), hashOf(big), hashOf("our patch")
	lacks := map[event.Hash]bool{hashOf("12"): true, hashOf("13"): true, hashOf(""): true, hashOf(big): true, hashOf("our patch"): true}
	r := newRig(t, scantrontest.Config{
		HasTask: func(id string) bool { return id != "unknown" },
		HasFile: func(hash string) bool { return !lacks[event.Hash(hash)] },
		Refuse: func(job scantrontest.Job) bool {
			first := job.Task == "flaky" && !flaked
			flaked = flaked || first
			return first || job.Task == "cursed"
		},
	}, "SCANTRON_TIMEOUT=2")
	for _, content := range []string{"12", "", big, "our patch"} {
		must(r.blobs.PutBytes(t.Context(), []byte(content)))
	}
	r.want(jobs, map[int]string{3: "CACHE_REMAP_FILEPATH", 9: "something went wrong", 13: `"missing pov blob"; pass --objects`, 15: "limit of 100 KiB"})
	r.wantCreated(36, 0)
	if got := r.Counts().Uploads; got != 3 {
		t.Errorf("%d files were uploaded, want 3", got)
	}
}

func TestJobsSurviveARestart(t *testing.T) {
	t.Parallel()
	var polls atomic.Int64
	var r *rig
	r = newRig(t, scantrontest.Config{Front: func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if strings.Contains(request.URL.Path, "results") {
			switch polls.Add(1) {
			case 1:
				panic(http.ErrAbortHandler)
			case 2:
				w.WriteHeader(http.StatusBadGateway)
				return
			case 3:
				r.Forget()
			}
		}
		server.ServeHTTP(w, request)
	}})
	r.want(pairs(20), nil)
	if got := r.Counts(); got.Created <= 20 || got.Overrides > 0 {
		t.Errorf("the lost jobs were not simply submitted again: %+v", got)
	}
}

func TestResultsThatAreLeftOutAreLookedUpWithoutRunningAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, scantrontest.Config{Front: func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if strings.Contains(request.URL.Path, "results") {
			fmt.Fprint(w, `[{"job_id": "another", "status": "passed"}]`)
		} else {
			server.ServeHTTP(w, request)
		}
	}})
	r.want(pairs(20), nil)
	r.wantCreated(20, 0)
}

func TestAServerThatIsDownGivesErrorsUntilItIsBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, scantrontest.Config{}, "SCANTRON_TIMEOUT=1")
	r.SetDown(true)
	r.want(pairs(2), map[int]string{0: "cannot reach Scantron", 1: "cannot reach Scantron"})
	r.SetDown(false)
	r.want(pairs(2), nil)
}

func TestFaultsNameTheirCauseAndNoSecret(t *testing.T) {
	t.Parallel()
	type front = func(http.ResponseWriter, *http.Request, http.Handler)
	reply := func(status int, body string) front {
		return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, strings.ReplaceAll(body, "HEADER", r.Header.Get("Authorization")))
		}
	}
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(untrusted.Close)
	var created atomic.Int64
	for phrase, c := range map[string]struct {
		front front
		env   string
	}{
		"check SCANTRON_USER":           {env: "SCANTRON_TOKEN=wrong"},
		"is not set up":                 {env: "SCANTRON_USER="},
		"check SCANTRON_SCHEME":         {env: "SCANTRON_SCHEME=https"},
		"SSL_CERT_FILE":                 {env: "SCANTRON_SCHEME= SCANTRON_PORT= SCANTRON_FQDN=" + untrusted.URL},
		"307 Temporary Redirect; check": {front: reply(307, "")},
		"other than the JSON":           {front: reply(200, "<html>")},
		`unknown status "paused"`:       {front: reply(200, `{"job_id": "1", "status": "paused"}`)},
		"SCANTRON_PRERUN_TIMEOUT_HOURS": {front: reply(503, ""), env: "SCANTRON_PRERUN_TIMEOUT_HOURS=0.00001"},

		`"Basic [hidden] [hidden] [hidden]\x1b"`: {front: reply(400, `{"message": "HEADER `+scantrontest.User+" "+scantrontest.Token+`\u001b"}`)},
		"Timeout": {front: func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}},
		"lost 4 times": {front: func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			if strings.Contains(r.URL.Path, "results") {
				fmt.Fprint(w, "[]")
			} else {
				fmt.Fprintf(w, `{"job_id": "%d", "status": "accepted"}`, created.Add(1))
			}
		}},
	} {
		t.Run(phrase, func(t *testing.T) {
			t.Parallel()
			newRig(t, scantrontest.Config{Front: c.front}, strings.Fields("SCANTRON_TIMEOUT=0.5 "+c.env)...).want(pairs(1), map[int]string{0: phrase})
		})
	}
}

func TestAShortReplyToABulkSubmitIsNotMatchedByPosition(t *testing.T) {
	t.Parallel()
	var cut atomic.Bool
	r := newRig(t, scantrontest.Config{Front: func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if strings.HasSuffix(request.URL.Path, "bulk/") && !cut.Swap(true) {
			fmt.Fprint(w, `[{"job_id": "1", "status": "inconclusive"}]`)
		} else {
			server.ServeHTTP(w, request)
		}
	}})
	r.want(pairs(20), nil)
	r.wantCreated(20, 0)
}
