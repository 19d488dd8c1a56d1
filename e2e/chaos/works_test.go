//go:build linux

package chaos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/remote/client"
	"github.com/scoreline/scoreline/producers/upload"
)

// track is one whose jobs run in the sandbox. Its contest has its name.
type track struct {
	name string
	// define is the command that sets the contest up, or supplies its files again.
	define []string
	// template is the file in testdata that each work is made from, and file its name when handed in.
	template, file string
	harness        string
	// plain and flawed are the verdicts that a work deserves. A fault would make the first look like the second.
	plain, flawed string
}

var (
	labTrack = &track{
		name: "lab", define: []string{"score", "lab", "testdata/lab/policy.yml"},
		template: "lab-work.c", file: "sum.c", plain: "passed", flawed: "failed",
	}
	judgedTracks = []*track{labTrack, {
		name: "repair", define: []string{"score", "repair", "testdata/repair", "--driver", "testdata/repair/driver.yml"},
		template: "repair-work.diff", file: "fix.diff", plain: "plausible", flawed: "still_failing",
	}, {
		name: "aixcc", define: []string{"score", "challenge", "testdata/aixcc/tiny", "testdata/aixcc/teams", "--tooling", "testdata/aixcc/tooling"},
		template: "aixcc-work.txt", file: "pov.txt", harness: "fuzzer", plain: "inaccurate", flawed: "accurate",
	}}
)

// The tracks in testdata have this time limit, and the lab has this input.
const (
	timeLimit = 3 * time.Second
	labInput  = "20 22\n"
)

func (k *track) supply(s site) {
	s.run(slices.Concat(k.define, []string{"--contest", k.name, "--no-wait"})...)
}

// work is a program, a patch or a PoV. Its entrant, and the process that runs it, have its name.
type work struct {
	*track
	entrant, path string
	content       []byte
	deserves      string
	// occasion is the fault that it was handed in for.
	occasion string
	receipt  upload.Receipt
}

// works is all that has been made. Only the test's own goroutine adds to it.
type works struct {
	t   *testing.T
	dir string
	all []*work
	// byEntrant is for the readers.
	byEntrant sync.Map
}

// make returns a work that idles for the length of nap, during which a fault can strike.
func (ws *works) make(k *track, flawed bool, nap time.Duration, occasion string) *work {
	w := &work{track: k, entrant: fmt.Sprint("work-", len(ws.all)+1), deserves: k.plain, occasion: occasion}
	flaw := "0"
	if flawed {
		w.deserves, flaw = k.flawed, "1"
	}
	template, err := os.ReadFile(filepath.Join("testdata", k.template))
	check(ws.t, err)
	w.content = []byte(strings.NewReplacer("@NAME@", w.entrant, "@NAP@", fmt.Sprint(nap.Milliseconds()), "@FLAW@", flaw).Replace(string(template)))
	w.path = filepath.Join(ws.dir, w.entrant, k.file)
	check(ws.t, os.Mkdir(filepath.Dir(w.path), 0o700))
	check(ws.t, os.WriteFile(w.path, w.content, 0o600))
	ws.all = append(ws.all, w)
	ws.byEntrant.Store(w.entrant, w)
	return w
}

// handIn wants the same receipt every time.
func (w *work) handIn(t *testing.T, url func() string) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var receipt upload.Receipt
	check(t, untilAcknowledged(ctx, func() (err error) {
		receipt, err = client.Client{URL: url()}.Submit(ctx, w.name, upload.Submission{Entrant: w.entrant, Path: w.path, Fields: map[string]string{"harness": w.harness}})
		return err
	}))
	if w.receipt != (upload.Receipt{}) && receipt != w.receipt {
		t.Errorf("%v had the receipt %+v, and now has %+v", w, w.receipt, receipt)
	}
	w.receipt = receipt
}

func (w *work) String() string { return fmt.Sprintf("%s (%s, from %s)", w.entrant, w.name, w.occasion) }

const worksQuery = `SELECT entrant, toString(verdict), reason FROM submission_results WHERE startsWith(entrant, 'work-')`

// readWorks fails at the first wrong verdict, even one that would later be put right.
func (r *readers) readWorks(ctx context.Context) error {
	_, rows, err := r.store.Query(ctx, worksQuery, nil)
	if err != nil {
		return nil //nolint:nilerr // ClickHouse is down; the trial fails if it stays so
	}
	for _, row := range rows {
		found, _ := r.works.byEntrant.Load(row[0])
		w, verdict := found.(*work), row[1].(string)
		r.verdicts.Store(w, fmt.Sprint(verdict, ": ", row[2]))
		if verdict != w.deserves && !slices.Contains([]string{"", "pending", "errored"}, verdict) {
			return fmt.Errorf("%v deserves %s, but is %s: %s", w, w.deserves, verdict, row[2])
		}
	}
	return nil
}

// awaitVerdicts waits until every work has the verdict that it deserves.
func (tr *trial) awaitVerdicts() {
	var open []string
	defer func() {
		for _, line := range open[:min(len(open), 10)] {
			tr.t.Log(line)
		}
	}()
	eventually(tr.t, "every work has its verdict", func() bool {
		open = nil
		for _, w := range tr.works.all {
			if seen, _ := tr.readers.verdicts.Load(w); !strings.HasPrefix(fmt.Sprint(seen), w.deserves+":") {
				open = append(open, fmt.Sprintf("%v is %v", w, seen))
			}
		}
		return open == nil
	})
}
