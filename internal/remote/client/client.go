// Package client talks to `scoreline serve`.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/producers/upload"
)

// Client is one caller of one server.
type Client struct{ URL, Token string }

// Error is a server's refusal.
type Error struct {
	Status int
	Detail string `json:"detail"`
}

func (e *Error) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the server answered %d %s: %s", e.Status, http.StatusText(e.Status), e.Detail), ": ")
}

// Do returns the body of a successful answer, which the caller must close.
func (c Client) Do(ctx context.Context, method, path, mediaType string, body io.Reader) (io.ReadCloser, error) {
	base := strings.TrimSuffix(c.URL, "/")
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	request, err := http.NewRequestWithContext(ctx, method, base+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", mediaType)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := http.DefaultClient.Do(request) //nolint:gosec // the user named the server
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &Error{}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(refusal) // a proxy's page has no detail
	refusal.Status = response.StatusCode
	return nil, refusal
}

// Submit hands in a file, or a folder as an archive, and returns once it is durable.
func (c Client) Submit(ctx context.Context, contest string, s upload.Submission) (receipt upload.Receipt, err error) {
	if _, err := os.Stat(s.Path); err != nil {
		return receipt, err
	}
	r, w := io.Pipe()
	defer r.Close()
	form := multipart.NewWriter(w)
	go func() { w.CloseWithError(writeForm(form, s)) }()
	body, err := c.Do(ctx, http.MethodPost, "/v1/contests/"+url.PathEscape(contest)+"/submissions", form.FormDataContentType(), r)
	if err != nil {
		return receipt, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&receipt)
	return receipt, err
}

func writeForm(form *multipart.Writer, s upload.Submission) error {
	fields := map[string]string{"entrant": s.Entrant, "task": s.Task}
	maps.Copy(fields, s.Fields)
	for name, value := range fields {
		if err := form.WriteField(name, value); err != nil {
			return err
		}
	}
	if err := writeFile(form, s.Path); err != nil {
		return err
	}
	return form.Close()
}

func writeFile(form *multipart.Writer, path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		part, err := form.CreateFormFile("file", "submission.tar.gz")
		if err != nil {
			return err
		}
		packed := gzip.NewWriter(part)
		visible := func(_ string, d os.DirEntry) bool { return !strings.HasPrefix(d.Name(), ".") }
		return errors.Join(tree.Pack(packed, os.DirFS(path), visible), packed.Close())
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	part, err := form.CreateFormFile("file", filepath.Base(path))
	if err == nil {
		_, err = io.Copy(part, file)
	}
	return err
}
