package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// server is a running `scoreline serve`, as one caller sees it.
type server struct {
	t          *testing.T
	url, token string
	cmd        *exec.Cmd
	// client may be nil.
	client *http.Client
	// stop ends it as a user would, and says how it exited.
	stop func() error
}

// serve starts a server on a free port, unless args name one.
func (s *site) serve(args ...string) *server {
	s.t.Helper()
	cmd := exec.Command(self(s.t), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...) //nolint:noctx // stop ends it
	cmd.Env = s.env
	stderr, err := cmd.StderrPipe()
	check(s.t, err)
	check(s.t, cmd.Start())
	srv := &server{t: s.t, cmd: cmd, stop: sync.OnceValue(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		return cmd.Wait()
	})}
	s.t.Cleanup(func() { _ = srv.stop() })
	var said []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); said = append(said, lines.Text()) {
		if url, ok := strings.CutPrefix(lines.Text(), "Listening on "); ok {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			srv.url = url
			return srv
		}
	}
	s.t.Fatalf("serve ended: %s", strings.Join(said, "\n"))
	return nil
}

// as returns the server for the holder of a token.
func (srv *server) as(token string) *server {
	other := *srv
	other.token = token
	return &other
}

func (s *site) token(args ...string) string {
	s.t.Helper()
	return s.rows(append([]string{"tokens", "add"}, args...)...)[0]["token"]
}

// open makes a request. Headers come as names and values in turn.
func (srv *server) open(method, path string, body io.Reader, headers ...string) *http.Response {
	srv.t.Helper()
	request, err := http.NewRequestWithContext(srv.t.Context(), method, srv.url+path, body)
	check(srv.t, err)
	if srv.token != "" {
		request.Header.Set("Authorization", "Bearer "+srv.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := cmp.Or(srv.client, http.DefaultClient).Do(request)
	check(srv.t, err)
	return response
}

func (srv *server) do(method, path string, body io.Reader, headers ...string) (int, string) {
	srv.t.Helper()
	response := srv.open(method, path, body, headers...)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	check(srv.t, err)
	return response.StatusCode, string(content)
}

// get makes a request that must succeed.
func (srv *server) get(path string) string {
	srv.t.Helper()
	status, body := srv.do(http.MethodGet, path, nil)
	if status != http.StatusOK {
		srv.t.Fatalf("GET %s: %d %s", path, status, body)
	}
	return body
}

// until waits for an answer that has the phrase.
func (srv *server) until(path, phrase string) (body string) {
	srv.t.Helper()
	eventually(srv.t, path+" has "+phrase, func() bool {
		_, body = srv.do(http.MethodGet, path, nil)
		return strings.Contains(body, phrase)
	})
	return body
}

// upload posts a form with one file, and then names and values in turn.
func (srv *server) upload(path, field, name, content string, fields ...string) (int, string) {
	srv.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile(field, name)
	check(srv.t, err)
	_, _ = io.WriteString(part, content)
	for i := 0; i < len(fields); i += 2 {
		check(srv.t, form.WriteField(fields[i], fields[i+1]))
	}
	check(srv.t, form.Close())
	return srv.do(http.MethodPost, path, &body, "Content-Type", form.FormDataContentType())
}

// follow returns a function that waits for a stream's next event.
func (srv *server) follow(path string) func() string {
	response := srv.open(http.MethodGet, path, nil)
	srv.t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	return func() string {
		for {
			line, err := lines.ReadString('\n')
			check(srv.t, err)
			if data, ok := strings.CutPrefix(line, "data: "); ok {
				return data
			}
		}
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}
