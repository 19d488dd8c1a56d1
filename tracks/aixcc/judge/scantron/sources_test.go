package scantron

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/blobtest"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/judge/scantron/scantrontest"
)

func TestReplacedTarballsAreSentAsURLs(t *testing.T) {
	t.Parallel()
	job, seen := pairs(1)[0], make(chan scantrontest.Job, 2)
	job.Repo, job.Tooling, job.Base = hashOf("repo"), hashOf("tooling"), hashOf("base")
	r := newRig(t, scantrontest.Config{Judge: func(job scantrontest.Job) scantrontest.Result { seen <- job; return byParity(job) }}, "SCANTRON_OBJECTS_URL=https://files.invalid/all/?key=k")
	r.want([]event.Job{job}, nil)
	r.want([]event.Job{job}, nil)
	r.wantCreated(1, 0)
	at := func(hash event.Hash) string { return "https://files.invalid/all/" + string(hash) + "?key=k" }
	if got := <-seen; got.RepoURL != at(job.Repo) || got.ToolingURL != at(job.Tooling) || got.BaseURL != at(job.Base) {
		t.Errorf("the server got %+v", got)
	}

	r = newRig(t, scantrontest.Config{})
	r.want([]event.Job{job}, map[int]string{0: "set SCANTRON_OBJECTS_URL"})
	r.wantCreated(0, 0)
}

func TestReplacedTarballsInS3GetSteadySignedURLs(t *testing.T) {
	bucket, env := blobtest.S3(t)
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	blobs, job := must(blob.Open(t.Context(), bucket, t.TempDir())), event.Job{Repo: hashOf("repo")}
	if _, err := (settings{}).locate(t.Context(), blobs, job); err == nil || !strings.Contains(err.Error(), "--objects") {
		t.Errorf("with no such blob: %v", err)
	}
	must(blobs.PutBytes(t.Context(), []byte("repo")))
	url := must(settings{}.locate(t.Context(), blobs, job)).Repo
	if !strings.Contains(url, "T000000Z") || !strings.Contains(url, "X-Amz-Expires=604800") || !strings.Contains(url, "X-Amz-Signature=") {
		t.Errorf("%s is not signed for a week from midnight", url)
	}
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got := string(must(io.ReadAll(response.Body))); got != "repo" {
		t.Errorf("the URL gives %q", got)
	}
	if got := connect(settings{user: "user", token: "token"}).quote("cannot get " + url); got != `"cannot get [hidden]"` {
		t.Errorf("an echo of the URL is quoted as %s", got)
	}
}
