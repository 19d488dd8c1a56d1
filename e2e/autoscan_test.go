package e2e

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// scanClient calls as autOScan's web application does, with the secret in two headers.
type scanClient struct {
	*server
	secret string
}

// call expects a status. It waits out the rate limit, unless that is the one expected.
func (c scanClient) call(want int, method, path, mediaType, body string) (answer string) {
	c.t.Helper()
	var status int
	var answerType string
	eventually(c.t, "the rate limit lets "+path+" in", func() bool {
		response := c.as(c.secret).open(method, path, strings.NewReader(body), "X-Autoscan-Secret", c.secret, "Content-Type", mediaType)
		defer response.Body.Close()
		content, _ := io.ReadAll(response.Body)
		status, answerType, answer = response.StatusCode, response.Header.Get("Content-Type"), string(content)
		return (status == http.StatusTooManyRequests) == (want == http.StatusTooManyRequests)
	})
	if status != want || answerType != "application/json" || want != http.StatusOK && decode[row](c.t, answer)["detail"] == "" {
		c.t.Errorf("%s %s: %d %s, want %d: %s", method, path, status, answerType, want, answer)
	}
	return answer
}

func (c scanClient) post(want int, path, json string) string {
	c.t.Helper()
	return c.call(want, http.MethodPost, path, "application/json", json)
}

// form posts names and values in turn. The one named file is an upload.
func (c scanClient) form(want int, path string, fields ...string) string {
	c.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		create := form.CreateFormField
		if fields[i] == "file" {
			create = func(name string) (io.Writer, error) { return form.CreateFormFile(name, "class.zip") }
		}
		part, _ := create(fields[i]) // writing to memory cannot fail
		_, _ = io.WriteString(part, fields[i+1])
	}
	_ = form.Close()
	return c.call(want, http.MethodPost, path, form.FormDataContentType(), body.String())
}

// scanZip zips a folder, or else names and contents in turn.
func scanZip(t *testing.T, dir string, files ...string) string {
	t.Helper()
	var content bytes.Buffer
	archive, given := zip.NewWriter(&content), fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		given[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	if check(t, archive.AddFS(given)); dir != "" {
		check(t, archive.AddFS(os.DirFS(dir)))
	}
	check(t, archive.Close())
	return content.String()
}

type scanRun struct {
	RunID   string `json:"run_id"`
	Results []struct {
		Submission struct{ ID string }
		Status     string
		Scan       struct{ Hits []struct{ Function string } }
		Tests      struct {
			Passed int
			Cases  []struct{ Name, Status, Verdict string }
		}
	}
}

type scanAnalysis struct {
	Similarity struct {
		Pairs []struct {
			A, B    string
			Flagged bool
		}
	}
	Summary map[string]int
}

func (a scanAnalysis) flagged() (pairs string) {
	for _, pair := range a.Similarity.Pairs {
		if pair.Flagged {
			pairs += " " + pair.A + "," + pair.B
		}
	}
	return pairs
}

func wantExampleVerdicts(t *testing.T, run scanRun) {
	t.Helper()
	got := map[string]string{}
	for _, result := range run.Results {
		id := result.Submission.ID
		got["compile "+id+" "], got["banned "+id+" "] = result.Status, "none"
		for _, hit := range result.Scan.Hits {
			got["banned "+id+" "] = hit.Function
		}
		for _, c := range result.Tests.Cases {
			got["policy_test "+id+" "+c.Name] = c.Status + " " + c.Verdict
		}
	}
	for _, r := range parseRows(t, read(t, "testdata/lab/expected.csv")) {
		key := r["kind"] + " " + r["submission"] + " " + r["item"]
		switch r["kind"] {
		case "compile", "banned":
			wantEqual(t, key, got[key], r["autoscan"])
		case "policy_test":
			wantEqual(t, key, got[key], r["autoscan"]+" "+r["expected"])
		}
	}
}

func TestAutOScanClientsGradeTheExampleClass(t *testing.T) {
	t.Parallel()
	s, dir, bucket := newSite(t).with("SCORELINE_AUTOSCAN_SECRET=faculty"), quickLab(t), t.TempDir()
	class := filepath.Join(dir, "submissions")
	check(t, os.CopyFS(filepath.Join(bucket, "assignments/lab1/expected_outputs"), os.DirFS(filepath.Join(dir, "expected_outputs"))))
	write(t, bucket, "assignments/lab1/policy.yml", read(t, dir, "policy.yml")+"memcheck: sanitizers\n")
	write(t, bucket, "banned.yaml", read(t, dir, "banned.yaml"))
	write(t, bucket, "ai_dictionary.yaml", fmt.Sprintf("entries: [{id: whole, title: All of s04, code: %q}]", read(t, class, "s04/sortstats.c")))
	write(t, bucket, "uploads/class.zip", scanZip(t, class))
	c := scanClient{s.serve("--autoscan", bucket), "faculty"}
	wantText(t, c.post(http.StatusOK, "/setup/lab1", ""), `"files_downloaded":7`)

	answered := make(chan string, 1)
	go func() {
		defer close(answered)
		answered <- c.form(http.StatusOK, "/grade", "r2_key", "uploads/class.zip", "progress_token", "p1")
	}()
	eventually(t, "progress shows", func() bool {
		_, body := c.do(http.MethodGet, "/progress/p1", nil, "X-Autoscan-Secret", c.secret)
		return strings.Contains(body, "Running submissions") || len(answered) > 0
	})
	wantEqual(t, "progress came before the answer", len(answered), 0)
	body := <-answered
	run := decode[scanRun](t, body)
	wantExampleVerdicts(t, run)
	wantText(t, body, `"policy_name":"Lab 1: sortstats"`, `"total_submissions":16,"compile_pass":15,"compile_fail":1`, `"top_banned_functions":{"qsort":1}`,
		`"function":"qsort","file":"sortstats.c","line":12`, `"type":"removed"`, `"valgrind":{"status":"fail","error_summary":1`, `"source_files":[{"name":"sortstats.c"`)
	c.call(http.StatusNotFound, http.MethodGet, "/progress/p1", "", "")

	// After a restart the assignment is still active, and nothing runs twice.
	evaluations := s.value("SELECT count() FROM evaluations")
	check(t, c.stop())
	c.server = s.with("SCORELINE_TERMINAL_KEY="+terminalKey).serve("--autoscan", bucket, "--terminals")
	wantExampleVerdicts(t, decode[scanRun](t, c.form(http.StatusOK, "/grade", "file", scanZip(t, class))))
	small := decode[scanRun](t, c.form(http.StatusOK, "/grade", "file", scanZip(t, "", "s11/sortstats.c", read(t, class, "s05/sortstats.c"), "s17/notes.txt", "")))
	wantEqual(t, "evaluations", s.value("SELECT count() FROM evaluations"), evaluations)
	if len(small.Results) != 2 || small.Results[0].Tests.Passed != 3 || small.Results[1].Status != "failed" {
		t.Errorf("a zip of two gave %+v", small)
	}

	// The first run still has s11's copy, which has since been replaced.
	pane := c.pane(signTerminal(terminalKey, fmt.Sprintf(`"run_id": %q, "submission_id": "s11", "session_id": "a", "panes": 1`, run.RunID), time.Minute))
	wantText(t, pane.run("sha256sum sortstats.c"), fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, class, "s11/sortstats.c")))))
	question := fmt.Sprintf(`{"run_id": %q, "include_spans": true, "min_score": 60, "top_k": 1}`, run.RunID)
	body = c.post(http.StatusOK, "/analyze/similarity", question)
	wantText(t, body, `"spans_a":[{`, `"pair_count":2`)
	wantEqual(t, "copies", decode[scanAnalysis](t, body).flagged(), " s02,s11 s01,s12")
	wantText(t, c.post(http.StatusOK, "/analyze/ai-detection", question), `{"id":"s04","match_count":1,"best_score":1,"flagged":true`, `"snippet"`)
	body = c.form(http.StatusOK, "/sandbox/analyze", "r2_key", "uploads/class.zip")
	wantText(t, body, `"submission_count":16`, `"entry_id":"whole"`, `"files":[{"path":"sortstats.c","start_line":1`)
	wantEqual(t, "copies with no assignment", decode[scanAnalysis](t, body).flagged(), " s02,s11 s01,s12")
}

func TestAutOScanGuardsAndFaults(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap")
	testenv.Require(t, "gcc")
	s, bucket := newSite(t).with("SCORELINE_AUTOSCAN_SECRET=faculty"), t.TempDir()
	check(t, os.CopyFS(filepath.Join(bucket, "assignments/ping"), os.DirFS("../examples/lab-ping")))
	write(t, bucket, "assignments/ping/policy.yml", read(t, "../examples/lab-ping/policy.yml")+"memcheck: off\n")
	write(t, bucket, "assignments/bad/policy.yml", "name: bad\nrun: {test_cases: 3}\n")
	write(t, bucket, "class.zip", scanZip(t, "../examples/lab-ping/submissions"))
	check(t, os.Symlink(write(t, t.TempDir(), "outside.zip", read(t, bucket, "class.zip")), filepath.Join(bucket, "link.zip")))

	c := scanClient{s.serve(), "faculty"}
	wantText(t, c.post(http.StatusServiceUnavailable, "/setup/ping", ""), "--autoscan")
	scanClient{c.server, ""}.post(http.StatusForbidden, "/setup/ping", "")
	check(t, c.stop())

	organiser, worker := s.token("organiser"), s.token("worker")
	c.server = s.serve("--autoscan", bucket)
	for _, secret := range []string{"", "facult", worker} {
		scanClient{c.server, secret}.post(http.StatusForbidden, "/setup/ping", "")
	}
	status, _ := c.as(c.secret).do(http.MethodGet, "/v1/status", nil, "X-Autoscan-Secret", c.secret)
	wantEqual(t, "the secret on another route", status, http.StatusUnauthorized)
	wantText(t, c.form(http.StatusServiceUnavailable, "/grade", "r2_key", "class.zip"), "/setup/")
	status, body := c.do(http.MethodPost, "/setup/ping", nil, "X-Autoscan-Secret", organiser)
	wantEqual(t, body, status, http.StatusOK)
	wantText(t, c.post(http.StatusBadRequest, "/setup/bad", ""), " assignments/bad/policy.yml:2")
	c.post(http.StatusNotFound, "/setup/absent", "")
	c.post(http.StatusBadRequest, "/setup/..%2Fassignments%2Fping", "")
	for key, status := range map[string]int{"": 0, "../class.zip": 0, "assignments/bad/policy.yml": 0, "link.zip": http.StatusNotFound, "assignments": http.StatusNotFound} {
		wantNone(t, c.form(cmp.Or(status, http.StatusBadRequest), "/grade", "r2_key", key), os.TempDir())
	}
	c.post(http.StatusNotFound, "/analyze/similarity", `{"run_id": "none"}`)
	c.post(http.StatusBadRequest, "/analyze/ai-detection", `{"run_id": "none", "min_score": 101}`)
	c.post(http.StatusTooManyRequests, "/analyze/similarity", "")

	// A file lost from the store is our fault, and the same request retries once it is back.
	// No other test prints this file's text, which would put it into the store again.
	lost := filepath.Join(s.data, "blobs", fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, bucket, "assignments/ping/expected_outputs/hub_two.txt")))))
	check(t, os.Rename(lost, lost+".away"))
	wantText(t, c.form(http.StatusServiceUnavailable, "/grade", "r2_key", "class.zip"), "no fault of the students", "s01: ")
	check(t, os.Rename(lost+".away", lost))
	wantText(t, c.form(http.StatusOK, "/grade", "r2_key", "class.zip", "export_key_prefix", "out"),
		`"scenario_name":"one message","order":["hub","node"]`, `"all_passed":true`, "export_key_prefix is ignored")
	wantEqual(t, "what the public sees", c.get("/v1/contests"), "[]\n")
}
