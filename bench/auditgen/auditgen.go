// Package auditgen invents AIxCC rounds with the size and skew of the real
// final, whose audit log is not public.
package auditgen

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

// RoundID is the round_id of every generated event.
const RoundID = "generated"

// The published sizes of the final, which scale 1 reproduces.
const (
	finalEvents      = 117_000
	finalTasks       = 53
	finalBroadcasts  = 13
	finalTrueReports = 8 // of the broadcasts
	finalVulns       = 96
	finalPoVs        = 2519
	finalFlood       = 433 // duplicate PoVs of one team on one task
	finalPatches     = 283
	finalAssessments = 48
	finalBundles     = 20_020
	finalLiveBundles = 99
	finalOverrides   = 121
	finalDuration    = 143 * time.Hour
)

// maxScale keeps a mistyped scale from filling the disk: scale 1 is about 50 MB.
const maxScale = 1000

var roundStart = time.Date(2025, time.June, 26, 15, 0, 0, 0, time.UTC)

// Write writes the audit log of one round, scale times the size of the final,
// and the CSV of its patch x PoV verdicts. It returns the number of log lines.
// The same seed and scale give the same bytes.
//
// Every submission has a result and the verdicts are complete, so no score is
// provisional. However small the scale, the log holds every event type. Above
// scale 1 the round grows longer and its tasks stay the same size.
func Write(log, verdicts io.Writer, seed uint64, scale float64) (events int, err error) {
	if math.IsNaN(scale) || scale <= 0 || scale > maxScale {
		return 0, fmt.Errorf("scale must be above 0 and at most %d, not %v", maxScale, scale)
	}
	// A bufio.Writer keeps its first error, which Flush then reports.
	logOut, verdictsOut := bufio.NewWriter(log), bufio.NewWriter(verdicts)
	_, _ = verdictsOut.WriteString("task_id,patch_sha256,testcase_sha256,status\n")

	random := newDice(seed)
	teams := newTeams(random)
	legs := int(math.Ceil(scale))
	for i := range legs {
		l := &leg{
			dice:  random,
			teams: teams,
			share: scale / float64(legs),
			start: roundStart.Add(time.Duration(i) * finalDuration),
		}
		l.play()
		if err := l.writeLog(logOut); err != nil {
			return events, fmt.Errorf("write audit log: %w", err)
		}
		events += len(l.events)
		if err := l.writeVerdicts(verdictsOut); err != nil {
			return events, fmt.Errorf("write verdicts: %w", err)
		}
	}
	return events, nil
}

// A leg is a stretch of the round no larger than the final. Only one is in
// memory at a time.
type leg struct {
	dice
	teams []*team
	share float64 // of the final's size
	start time.Time

	tasks   []*task
	povs    []*pov
	patches []*patch
	events  []event
}

func (l *leg) play() {
	l.sendTasks()
	l.submitPoVs()
	l.submitPatches()
	l.submitAssessments()
	l.submitBundles()
	l.submitUnscored()
	l.override()
	l.checkStatus()
}

// scaled returns this leg's share of one of the final's counts, at least 1.
func (l *leg) scaled(count int) int {
	return max(1, int(math.Round(float64(count)*l.share)))
}

func (l *leg) writeLog(w *bufio.Writer) error {
	slices.SortStableFunc(l.events, func(a, b event) int { return cmp.Compare(a.written, b.written) })
	for _, e := range l.events {
		_, _ = w.Write(e.line)
		_ = w.WriteByte('\n')
	}
	return w.Flush()
}

// writeVerdicts pairs every passed patch of a task with every passed PoV, the
// organisers' own included.
func (l *leg) writeVerdicts(w *bufio.Writer) error {
	for _, t := range l.tasks {
		for _, fix := range t.fixes {
			for _, crash := range t.crashes {
				status := failed
				if slices.Contains(fix.bugs, crash.bug) && crash.sha256 != fix.survivor {
					status = passed
				}
				_, _ = fmt.Fprintf(w, "%s,%s,%s,%s\n", t.id, fix.sha256, crash.sha256, status)
			}
		}
	}
	return w.Flush()
}
