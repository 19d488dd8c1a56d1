package client_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/remote/client"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/producers/upload"
)

func TestSubmitSendsAFileOrAFolderWithoutItsDotFiles(t *testing.T) {
	dir := t.TempDir()
	want.NoError(t, os.CopyFS(dir, fstest.MapFS{"main.c": {Data: []byte("int")}, "lib/a.h": {}, ".git/config": {}, "lib/.env": {}}))
	// The receipt tells what arrived.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		want.Equal(t, r.URL.EscapedPath(), "/v1/contests/a%2Fb%3F/submissions")
		want.Equal(t, r.Header.Get("Authorization"), "Bearer token")
		file, header, err := r.FormFile("file")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		arrived := fmt.Sprint(header.Filename, " of ", header.Size)
		if header.Filename == "submission.tar.gz" {
			arrived = ""
			if err := tree.Walk(file, func(name string, _ int64, _ io.Reader) error { arrived += name + ";"; return nil }); err != nil {
				t.Error(err)
			}
		}
		fmt.Fprintf(w, `{"entrant":%q,"split":%q,"submission":%q}`, r.FormValue("entrant"), r.FormValue("split"), arrived)
	}))
	defer server.Close()
	submit := func(path string) (upload.Receipt, error) {
		caller := client.Client{URL: strings.TrimPrefix(server.URL, "http://") + "/", Token: "token"}
		return caller.Submit(t.Context(), "a/b?", upload.Submission{Entrant: "ada", Path: filepath.Join(dir, path), Fields: map[string]string{"split": "dev"}})
	}
	for path, arrived := range map[string]string{"main.c": "main.c of 3", ".": "lib/a.h;main.c;"} {
		receipt, err := submit(path)
		want.NoError(t, err)
		want.Equal(t, receipt, upload.Receipt{Entrant: "ada", Split: "dev", Submission: arrived})
	}
	if _, err := submit("absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestARefusalHasItsTrueStatusAndAnyDetail(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		http.Error(w, string(body), http.StatusForbidden)
	}))
	defer server.Close()
	for body, message := range map[string]string{
		`{"Status":200,"detail":"not yours"}`: "the server answered 403 Forbidden: not yours",
		"<h1>A proxy's page</h1>":             "the server answered 403 Forbidden",
	} {
		_, err := client.Client{URL: server.URL}.Do(t.Context(), http.MethodPost, "/", "text/plain", strings.NewReader(body))
		want.Equal(t, fmt.Sprint(err), message)
	}
}
