package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	probeName = "probe no. "
	// viewerPatience is how long a probe may take before the run counts as failed.
	viewerPatience = time.Minute
)

// liveServer is `scoreline serve` on a port of its own.
type liveServer struct {
	bin, data, url string
	stop           func()
	pid            int // of the last command that was started
}

// background starts a command on the server's data folder, and returns what interrupts it.
func (s *liveServer) background(ctx context.Context, stderr io.Writer, args ...string) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	cmd := scorelineCommand(ctx, s.bin, append(args, "--data", s.data)...)
	cmd.Stderr = stderr
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, err
	}
	s.pid = cmd.Process.Pid
	return func() { cancel(); _ = cmd.Wait() }, nil
}

func startServer(ctx context.Context, bin, data string, flags ...string) (*liveServer, error) {
	s := &liveServer{bin: bin, data: data}
	messages, stderr, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.stop, err = s.background(ctx, stderr, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	if err = errors.Join(err, stderr.Close()); err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(messages); lines.Scan(); fmt.Fprintln(os.Stderr, lines.Text()) {
		if rest, ok := strings.CutPrefix(lines.Text(), "Listening on "); ok {
			s.url = strings.Fields(rest)[0]
			go io.Copy(os.Stderr, messages) //nolint:errcheck // only a courtesy
			return s, nil
		}
	}
	s.stop()
	return nil, errors.New("`scoreline serve` did not start")
}

// follow starts `replay --follow` on a new file, and returns what writes to it.
func (s *liveServer) follow(ctx context.Context, path, contest string) (send sender, stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, nil, err
	}
	interrupt, err := s.background(ctx, os.Stderr, "replay", path, "--follow", "--contest", contest)
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return func(lines []byte) error { _, err := file.Write(lines); return err }, func() { interrupt(); _ = file.Close() }, nil
}

func (s *liveServer) open(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return http.DefaultClient.Do(request)
}

func (s *liveServer) call(ctx context.Context, method, path string, body []byte) (string, error) {
	response, err := s.open(ctx, method, path, body)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return string(answer), err
}

func (s *liveServer) poster(ctx context.Context, contest string) sender {
	return func(lines []byte) error {
		_, err := s.call(ctx, http.MethodPost, "/v1/contests/"+contest+"/audit", lines)
		return err
	}
}

func (s *liveServer) queries(ctx context.Context) (float64, error) {
	page, err := s.call(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return 0, err
	}
	return metricSum(page, "scoreline_clickhouse_queries_total")
}

// viewer is a browser's stream of standings.
type viewer struct {
	mu           sync.Mutex
	observations []observation
	changed      chan struct{}
	ended        chan error
}

type observation struct {
	probe int
	at    time.Time
}

func (s *liveServer) watch(ctx context.Context, contest string) *viewer {
	v := &viewer{changed: make(chan struct{}, 1), ended: make(chan error, 1)}
	go func() {
		for {
			response, err := s.open(ctx, http.MethodGet, "/v1/contests/"+contest+"/events", nil)
			if err != nil {
				v.ended <- err
				return
			}
			err = v.read(response.Body)
			_ = response.Body.Close()
			if response.StatusCode != http.StatusNotFound { // a new contest takes a moment to appear
				v.ended <- cmp.Or(err, fmt.Errorf("the stream ended: %s", response.Status))
				return
			}
			<-time.After(50 * time.Millisecond)
		}
	}()
	return v
}

func (v *viewer) read(stream io.Reader) error {
	lines := bufio.NewScanner(stream)
	for lines.Buffer(nil, 16<<20); lines.Scan(); {
		_, rest, _ := bytes.Cut(lines.Bytes(), []byte(`"`+probeName))
		digits, _, _ := bytes.Cut(rest, []byte(`"`))
		if probe, err := strconv.Atoi(string(digits)); err == nil {
			v.mu.Lock()
			v.observations = append(v.observations, observation{probe, time.Now()})
			v.mu.Unlock()
			select {
			case v.changed <- struct{}{}:
			default:
			}
		}
	}
	return lines.Err()
}

// await returns when the viewer first saw this probe or a later one.
func (v *viewer) await(ctx context.Context, probe int) (time.Time, error) {
	for patience := time.After(viewerPatience); ; {
		v.mu.Lock()
		observations := v.observations
		v.mu.Unlock()
		if i := slices.IndexFunc(observations, func(s observation) bool { return s.probe >= probe }); i >= 0 {
			return observations[i].at, nil
		}
		select {
		case <-v.changed:
		case err := <-v.ended:
			return time.Time{}, err
		case <-patience:
			return time.Time{}, fmt.Errorf("a viewer was not told of a line within %v", viewerPatience)
		case <-ctx.Done():
			return time.Time{}, ctx.Err()
		}
	}
}
