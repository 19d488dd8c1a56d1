package scantron

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// The largest files that Scantron takes.
const (
	maxTestcaseBytes = 2 << 20
	maxPatchBytes    = 100 << 10
)

// The statuses of a remoteJob.
const (
	accepted     = "accepted"
	passed       = "passed"
	failed       = "failed"
	errored      = "errored"
	inconclusive = "inconclusive"
)

// request asks for a job. The first three fields are always sent, since the bulk
// route drops the connection if one is absent.
type request struct {
	CacheKey      string `json:"cache_key"`
	OverrideCache bool   `json:"override_cache"`
	Architecture  string `json:"architecture"`

	Task         event.ID   `json:"task_id"`
	TestcaseHash event.Hash `json:"testcase_hash,omitzero"`
	Testcase     []byte     `json:"testcase_b64,omitzero"`
	Fuzzer       *string    `json:"fuzzer_name,omitzero"`
	Sanitizer    *string    `json:"sanitizer,omitzero"`
	Engine       string     `json:"engine,omitzero"`
	PatchHash    event.Hash `json:"patch_hash,omitzero"`
	Patch        []byte     `json:"patch_b64,omitzero"`
	SkipTests    bool       `json:"skip_patch_tests,omitzero"`
	sources

	// blobs may hold the files that the server lacks.
	blobs *blob.Store
}

// remoteJob leaves out the signed URLs of a reply, which are secrets too.
type remoteJob struct {
	ID           string   `json:"job_id"`
	Status       string   `json:"status"`
	TestsPassing *bool    `json:"functionality_tests_passing"`
	Results      []result `json:"results"`
}

// result is one run of a PoV.
type result struct {
	Code    int    `json:"return_code"`
	Context string `json:"context"`
}

// errForgotten is the answer for an id that a poll left out.
var errForgotten = errors.New("the job is unknown to Scantron")

// submit never overrides the cache, so it is safe to repeat. The bulk route stops
// at the first job that it cannot create and does not say which, so a refused
// batch is halved until that job stands alone.
func (c *connection) submit(ctx context.Context, calls []*call[request]) {
	if len(calls) == 1 {
		calls[0].job, calls[0].err = c.submitOne(ctx, calls[0].in)
		return
	}
	jobs, err := bulk(ctx, c, "bulk/", calls)
	if hasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError) {
		c.submit(ctx, calls[:len(calls)/2])
		c.submit(ctx, calls[len(calls)/2:])
		return
	}
	if err == nil && len(jobs) != len(calls) { // only their order ties them to the requests
		err = c.garbled(fmt.Sprintf("%d jobs for %d requests", len(jobs), len(calls)))
	}
	for i, call := range calls {
		if call.err = err; err == nil {
			call.job, call.err = jobs[i], c.check(jobs[i])
		}
	}
}

// submitOne names the files by hash, and uploads them if the server lacks one.
func (c *connection) submitOne(ctx context.Context, r request) (remoteJob, error) {
	var job remoteJob
	err := c.post(ctx, "", func() (any, error) { return r, nil }, &job)
	if hasStatus(err, http.StatusUnprocessableEntity) {
		err = c.post(ctx, "", func() (any, error) { return r.withFiles(ctx) }, &job)
	}
	if hasStatus(err, http.StatusUnprocessableEntity) {
		err = fmt.Errorf("%w; pass --objects with the file, and it is uploaded", err)
	}
	if err != nil {
		return job, err
	}
	return job, c.check(job)
}

func (c *connection) poll(ctx context.Context, calls []*call[string]) {
	jobs, err := bulk(ctx, c, "bulk/results/", calls)
	for _, call := range calls {
		switch i := slices.IndexFunc(jobs, func(job remoteJob) bool { return job.ID == call.in }); {
		case err != nil:
			call.err = err
		case i < 0:
			call.err = errForgotten
		default:
			call.job, call.err = jobs[i], c.check(jobs[i])
		}
	}
}

func bulk[In any](ctx context.Context, c *connection, route string, calls []*call[In]) ([]remoteJob, error) {
	items := make([]In, len(calls))
	for i, call := range calls {
		items[i] = call.in
	}
	var jobs []remoteJob
	err := c.post(ctx, route, func() (any, error) { return map[string][]In{"jobs": items}, nil }, &jobs)
	return jobs, err
}

func (c *connection) check(job remoteJob) error {
	if job.ID == "" {
		return c.garbled("a job that has no id")
	}
	if !slices.Contains([]string{accepted, passed, failed, errored, inconclusive}, job.Status) {
		return c.garbled("the unknown status " + c.quote(job.Status))
	}
	return nil
}

// withFiles puts each file that we hold in place of its hash, which the server
// would look for even beside the content.
func (r request) withFiles(ctx context.Context) (request, error) {
	attach := func(what string, hash *event.Hash, content *[]byte, limit int64) error {
		if *hash == "" {
			return nil
		}
		path, err := r.blobs.Path(ctx, string(*hash))
		if errors.Is(err, blob.ErrMissing) { // the server may have this one
			return nil
		} else if err != nil {
			return err
		}
		if info, err := os.Stat(path); err == nil && info.Size() > limit {
			return fmt.Errorf("the %s %s cannot be uploaded: it is larger than Scantron's limit of %d KiB", what, *hash, limit>>10)
		}
		data, err := r.blobs.Bytes(ctx, string(*hash))
		*hash, *content = "", append([]byte{}, data...) // an empty file is sent too
		return err
	}
	err := errors.Join(attach("testcase", &r.TestcaseHash, &r.Testcase, maxTestcaseBytes), attach("patch", &r.PatchHash, &r.Patch, maxPatchBytes))
	return r, err
}
