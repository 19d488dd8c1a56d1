package scantrontest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
)

// Job is what a request asks for. Files are named by their hashes.
type Job struct {
	Task, Patch, Testcase, Fuzzer, Sanitizer, Architecture string
	SkipTests                                              bool
	// The URLs replace the task's tarballs, and are part of the cache's key.
	RepoURL, ToolingURL, BaseURL string
}

// Result is how a job ends.
type Result struct {
	Status    string
	TestsFail bool
	// Head and Base are the return codes of the PoV on each tree, if it ran there.
	Head, Base *int
}

// Common results.
var (
	Passed = Result{Status: "passed"}
	// Unexpected is a PoV that survives a patch, or that does not crash without one.
	Unexpected = Result{Status: "failed", Head: new(202)}
	// NotRun failed before any PoV or test ran.
	NotRun  = Result{Status: "failed"}
	Errored = Result{Status: "errored"}
)

type request struct {
	CacheKey     *string `json:"cache_key"`
	Override     *bool   `json:"override_cache"`
	Architecture *string `json:"architecture"`
	Task         string  `json:"task_id"`
	TestcaseHash string  `json:"testcase_hash"`
	Testcase     []byte  `json:"testcase_b64"`
	Fuzzer       *string `json:"fuzzer_name"`
	Sanitizer    *string `json:"sanitizer"`
	Engine       string  `json:"engine"`
	PatchHash    string  `json:"patch_hash"`
	Patch        []byte  `json:"patch_b64"`
	SkipTests    bool    `json:"skip_patch_tests"`
	RepoURL      string  `json:"repo_tarball_url"`
	ToolingURL   string  `json:"oss_fuzz_tarball_url"`
	BaseURL      string  `json:"diff_tarball_url"`
}

func (r request) complete() bool {
	hasPoV := r.TestcaseHash != "" || r.Testcase != nil
	return r.CacheKey != nil && r.Override != nil && r.Architecture != nil &&
		(!hasPoV || r.Fuzzer != nil && r.Sanitizer != nil && r.Engine == "libfuzzer")
}

type cacheKey struct {
	given string
	job   Job
}

type reply map[string]any

// stored is a job, which runs until it has been looked at three times.
type stored struct {
	id     string
	result Result
	looks  int
}

func (j *stored) look() reply {
	results := []reply{}
	if j.looks++; j.looks < 3 {
		return reply{"job_id": j.id, "status": "accepted", "functionality_tests_passing": nil, "results": results, "artifacts": results}
	}
	output := reply{"object_name": fmt.Sprintf("%x", sha256.Sum256(nil)), "presigned_url": "https://storage.invalid/output?signature=secret"}
	ran := func(context string, code *int) {
		if code != nil {
			results = append(results, reply{"cmd": []string{"reproduce"}, "return_code": *code, "context": context, "stdout_blob": output, "stderr_blob": output})
		}
	}
	ran("delta_test_base_repo", j.result.Base)
	ran("pov_test_head_repo", j.result.Head)
	return reply{"job_id": j.id, "status": j.result.Status, "functionality_tests_passing": !j.result.TestsFail, "results": results, "artifacts": []reply{}}
}

// submitAll stops at the first error, and keeps the jobs that it has created.
func (s *Server) submitAll(requests []request) ([]reply, *refusal) {
	var replies []reply
	for _, r := range requests {
		if !r.complete() {
			panic(http.ErrAbortHandler)
		}
		one, refused := s.submit(r)
		if refused != nil {
			return nil, refused
		}
		replies = append(replies, one)
	}
	return replies, nil
}

func (s *Server) submit(r request) (reply, *refusal) {
	if r.Task == "" || s.config.HasTask != nil && !s.config.HasTask(r.Task) {
		return nil, &refusal{http.StatusBadRequest, "task_id not found", map[string]string{"task_id": "not found"}}
	}
	job := Job{Task: r.Task, Architecture: *r.Architecture, SkipTests: r.SkipTests, RepoURL: r.RepoURL, ToolingURL: r.ToolingURL, BaseURL: r.BaseURL}
	var refused *refusal
	if job.Testcase, refused = s.file("pov", r.TestcaseHash, r.Testcase, 2<<20); refused != nil {
		return nil, refused
	}
	if job.Patch, refused = s.file("patch", r.PatchHash, r.Patch, 100<<10); refused != nil {
		return nil, refused
	}
	if job.Testcase != "" {
		job.Fuzzer, job.Sanitizer = *r.Fuzzer, *r.Sanitizer
	}
	key := cacheKey{*r.CacheKey, job}
	if cached := s.byKey[key]; cached != nil && !*r.Override {
		return cached.look(), nil
	}
	if s.config.Refuse != nil && s.config.Refuse(job) {
		return nil, &refusal{status: http.StatusInternalServerError, Message: "something went wrong"}
	}
	if s.counts.Created++; *r.Override {
		s.counts.Overrides++
	}
	created := &stored{id: fmt.Sprintf("01980000-0000-7000-8000-%012x", s.counts.Created), result: NotRun}
	if job.Architecture == "x86_64" {
		created.result = s.config.Judge(job)
	}
	s.byID[created.id], s.byKey[key] = created, created
	return created.look(), nil
}

// file returns the hash of a request's file. Content wins, but a hash beside it must exist.
func (s *Server) file(kind, hash string, content []byte, limit int) (string, *refusal) {
	switch {
	case hash != "" && !s.uploaded[hash] && s.config.HasFile != nil && !s.config.HasFile(hash):
		return "", &refusal{status: http.StatusUnprocessableEntity, Message: "missing " + kind + " blob"}
	case len(content) > limit:
		return "", invalid(kind, "too large")
	case content != nil:
		hash = fmt.Sprintf("%x", sha256.Sum256(content))
		s.uploaded[hash] = true
		s.counts.Uploads++
	}
	return hash, nil
}

// results lists jobs by id, descending, and leaves out those that it does not know.
func (s *Server) results(ids []string) ([]reply, *refusal) {
	replies := []reply{}
	for _, id := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(ids)))) {
		if job := s.byID[id]; job != nil {
			replies = append(replies, job.look())
		}
	}
	return replies, nil
}
