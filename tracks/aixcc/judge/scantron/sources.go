package scantron

import (
	"context"
	"errors"
	"fmt"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// sources are where the server fetches the tarballs that replace the task's.
// They may be signed, and so are secrets.
type sources struct {
	Repo    string `json:"repo_tarball_url,omitzero"`
	Tooling string `json:"oss_fuzz_tarball_url,omitzero"`
	// Base is the whole base tree, whatever the field's name says.
	Base string `json:"diff_tarball_url,omitzero"`
}

// locate finds a job's replaced tarballs. The server's cache key has their
// URLs, so these must stay the same from one attempt to the next.
func (s settings) locate(ctx context.Context, blobs *blob.Store, job event.Job) (found sources, err error) {
	find := func(what string, hash event.Hash) (url string) {
		switch {
		case hash == "" || err != nil:
			return ""
		case s.objects != nil:
			return s.objects.JoinPath(string(hash)).String()
		}
		switch url, err = blobs.SignedURL(ctx, string(hash)); {
		case errors.Is(err, blob.ErrNoURL):
			err = errors.New("set SCANTRON_OBJECTS_URL to an address that serves the archived files by hash, or keep the blob store in S3")
		case errors.Is(err, blob.ErrMissing):
			err = errors.New("pass --objects with the file, or set SCANTRON_OBJECTS_URL to an address that serves it by hash")
		}
		if err != nil {
			err = fmt.Errorf("an override replaces the task's %s with %s, which Scantron has no way to fetch: %w", what, hash, err)
		}
		return url
	}
	found = sources{find("source", job.Repo), find("tooling", job.Tooling), find("base source", job.Base)}
	return found, err
}
