package autoscan

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read"
)

// mostNamed bounds the students that an error lists.
const mostNamed = 10

// Progress hears how far a request has come, from 0 to 1.
type Progress func(fraction float64, stage string)

// grading is a Run under way.
type grading struct {
	*Service
	Run
	// published has the time of each submission's fact, which picks it out on a sheet.
	published map[string]int64
	notes     []string
}

// Grade hands in a class's zip to the active assignment, and waits for its
// results. If any of them is missing through a fault of ours, it gives an error
// and no results, since a client would take a test that did not pass for a failure.
func (s *Service) Grade(ctx context.Context, zip string, progress Progress) (*Graded, error) {
	started := time.Now()
	active, err := lastNote(ctx, s.Pipeline, activeKey, "")
	if err != nil {
		return nil, err
	} else if active.Lab == (Lab{}) {
		return nil, ErrInactive
	}
	progress(0.02, "Queued")
	done, err := s.takeTurn(ctx, active.Lab.Contest)
	if err != nil {
		return nil, err
	}
	defer done()
	id := make([]byte, 12)
	_, _ = rand.Read(id) // it never fails
	g := &grading{Service: s, published: map[string]int64{}, Run: Run{V: schemas.FormatVersion, ID: hex.EncodeToString(id), Lab: active.Lab, Works: map[string]Work{}}}
	progress(0.05, "Reading submissions")
	if err := g.publish(ctx, zip); err != nil {
		return nil, err
	}
	expected := len(g.Works) * (1 + len(g.Assignment.Tests))
	err = s.Pipeline.Await(ctx, deployment.WaitRequest{Contest: g.Lab.Contest, Progress: func(jobs schemas.JobCounts) {
		progress(0.1+0.85*float64(jobs.Done)/float64(max(expected, jobs.Done+jobs.Open)), "Running submissions")
	}})
	if err != nil {
		return nil, err
	}
	progress(0.95, "Collecting results")
	judged, err := g.collect(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := g.translate(ctx, judged, started)
	if err != nil {
		return nil, err
	}
	return answer, g.save(ctx, s.Pipeline)
}

// publish also asks again for any job that errored.
func (g *grading) publish(ctx context.Context, zip string) error {
	defer g.Lock(g.Lab.Contest)()
	contest, err := g.Pipeline.Contest(ctx, g.Lab.Contest, event.Track)
	if err != nil {
		return err
	}
	if g.Assignment, err = publish.Value[event.Assignment](contest, event.AssignmentSlot(g.Lab.Task)); err != nil {
		return err
	}
	class, err := read.OpenClass(zip, g.Assignment.Recipe)
	if err != nil {
		return refuse(err, filepath.Dir(zip))
	}
	defer class.Close() //nolint:errcheck // it was only read
	g.notes = class.Notes
	delivery, err := class.Store(ctx, g.Pipeline.Blobs)
	if err != nil {
		return err
	}
	if err := delivery.Replace(ctx, contest, g.Lab.Task); err != nil {
		return err
	}
	for _, id := range class.Students() {
		fact, _ := contest.Current(event.HandInSlot(g.Lab.Task, id))
		work := Work{Entrant: contest.View.Entrant(id)}
		if err := schemas.Unmarshal(fact.Data, &work.HandIn); err != nil {
			return err
		}
		g.Works[id], g.published[id] = work, fact.Time
	}
	return contest.Retry(ctx, "")
}

// collect finds the judgement of each work, and notes its version.
func (g *grading) collect(ctx context.Context) (map[string]schemas.Submission, error) {
	sheets, err := g.sheets(ctx)
	if err != nil {
		return nil, err
	}
	judged := map[string]schemas.Submission{}
	var unfinished []string
	for _, id := range slices.Sorted(maps.Keys(g.Works)) {
		work := g.Works[id]
		sheet := sheets[work.Entrant]
		for _, submission := range sheet.Submissions {
			if submission.Recorded == g.published[id] && shows(submission, work.HandIn) {
				judged[id], work.Version = submission, submission.ID
			}
		}
		switch g.Works[id] = work; {
		case work.Version == "":
			unfinished = append(unfinished, id+": it has no result yet")
		case sheet.Score != nil && len(sheet.Score.Waiting) > 0:
			unfinished = append(unfinished, id+": "+sheet.Score.Waiting[0])
		case judged[id].Verdict == schemas.VerdictPending:
			unfinished = append(unfinished, id+": "+judged[id].Reason)
		}
	}
	if len(unfinished) > 0 {
		return nil, fmt.Errorf("%d of %d submissions could not be judged, through no fault of the students; the same request retries only those: %s",
			len(unfinished), len(g.Works), strings.Join(unfinished[:min(len(unfinished), mostNamed)], "; "))
	}
	return judged, nil
}

// shows tells apart two folders of one zip that a roster gives to the same student.
func shows(submission schemas.Submission, handIn event.HandIn) bool {
	return !slices.ContainsFunc(submission.Exhibits, func(e schemas.Exhibit) bool {
		return e.Kind == schemas.ExhibitSource && !slices.Contains(handIn.Files, event.File{Path: e.Title, Blob: e.Blob})
	})
}

// sheets are by entrant.
func (g *grading) sheets(ctx context.Context) (map[string]schemas.Sheet, error) {
	standings, err := g.Pipeline.Store.Board(ctx, g.Lab.Contest, schemas.MainRun, "")
	if err != nil {
		return nil, err
	}
	tasks, err := g.Pipeline.Store.Tasks(ctx, g.Lab.Contest, standings, "")
	sheets := map[string]schemas.Sheet{}
	for _, task := range tasks {
		if task.ID != g.Lab.Task {
			continue
		}
		for _, part := range task.Sheets {
			if first, continued := sheets[part.Entrant]; continued {
				first.Submissions = append(first.Submissions, part.Submissions...)
				part = first
			}
			sheets[part.Entrant] = part
		}
	}
	return sheets, err
}
