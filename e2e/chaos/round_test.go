//go:build linux

package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scoreline/scoreline/bench/auditgen"
	"github.com/scoreline/scoreline/internal/remote/client"
	"github.com/scoreline/scoreline/producers/upload"
)

const (
	auditContest = auditgen.RoundID
	mlContest    = "ml"

	mlTasks, mlEntrants, mlRows = 2, 24, 400
)

// round is the inputs, which depend on the seed and the scale alone: an AIxCC
// audit log, and entries without end for a predictions contest. Each entry is a job.
type round struct {
	t     *testing.T
	dir   string
	lines [][]byte
}

func newRound(t *testing.T, scale float64) *round {
	var log, verdicts bytes.Buffer
	_, err := auditgen.Write(&log, &verdicts, *seed, scale)
	check(t, err)
	r := &round{t: t, dir: t.TempDir(), lines: slices.Collect(bytes.Lines(log.Bytes()))}
	labels := []byte("id,label\n")
	for id := range mlRows {
		labels = fmt.Appendf(labels, "%d,%d\n", id, id%2)
	}
	check(t, os.WriteFile(filepath.Join(r.dir, "labels.csv"), labels, 0o600))
	check(t, os.WriteFile(filepath.Join(r.dir, "verdicts.csv"), verdicts.Bytes(), 0o600))
	return r
}

// define does what an organiser does before the round.
func (r *round) define(s site) {
	s.run("score", "audit", "--contest", auditContest, "--verdicts", filepath.Join(r.dir, "verdicts.csv"), "--no-wait")
	r.defineEntries(s)
	for _, k := range judgedTracks {
		k.supply(s)
	}
}

func (r *round) defineEntries(s site) {
	for task := range mlTasks {
		s.run("score", "predictions", filepath.Join(r.dir, "labels.csv"), "--contest", mlContest, "--task", fmt.Sprint("t", task), "--metric", "accuracy", "--no-wait")
	}
}

// sendEntry hands in the entry of this number.
func (r *round) sendEntry(ctx context.Context, url func() string, number int) (receipt upload.Receipt, err error) {
	dice := rand.New(rand.NewPCG(*seed, uint64(number)))
	entry := upload.Submission{
		Entrant: fmt.Sprint("e", dice.IntN(mlEntrants)), Task: fmt.Sprint("t", dice.IntN(mlTasks)), Path: filepath.Join(r.dir, fmt.Sprint("entry", number), "entry.txt"),
	}
	var content strings.Builder
	for id := range mlRows {
		fmt.Fprintln(&content, id, pick(dice, id%2, id%2, 0, 1))
	}
	dir := filepath.Dir(entry.Path)
	defer os.RemoveAll(dir)
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(entry.Path, []byte(content.String()), 0o600)); err != nil {
		return receipt, err
	}
	err = untilAcknowledged(ctx, func() (err error) {
		receipt, err = client.Client{URL: url()}.Submit(ctx, mlContest, entry)
		return err
	})
	return receipt, err
}

func sendLines(ctx context.Context, url func() string, lines [][]byte) error {
	if len(lines) == 0 {
		return nil
	}
	return untilAcknowledged(ctx, func() error {
		body, err := client.Client{URL: url()}.Do(ctx, http.MethodPost, "/v1/contests/"+auditContest+"/audit", "application/x-ndjson", bytes.NewReader(bytes.Join(lines, nil)))
		if err != nil {
			return err
		}
		defer body.Close()
		_, _ = io.Copy(io.Discard, body) // the status is the acknowledgement
		return nil
	})
}

// untilAcknowledged repeats an upload as a client should. What was acknowledged
// is never sent again, and a fault of the cluster's must not be blamed on the upload.
func untilAcknowledged(ctx context.Context, send func() error) error {
	for {
		err := send()
		if refusal, ok := errors.AsType[*client.Error](err); err == nil || ok && refusal.Status < http.StatusInternalServerError {
			return err
		}
		if !lasts(ctx, 100*time.Millisecond) {
			return err
		}
	}
}
