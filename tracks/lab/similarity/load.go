package similarity

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/format/lexer"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/sources"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// parallelReads hides the latency of a bucket.
const parallelReads = 16

// ErrNoLab means that a contest does not exist, or has no lab.
var ErrNoLab = errors.New("there is no lab in the contest")

// Contest is the current state of a contest's labs, and of earlier contests'.
type Contest struct {
	// Entrant returns the id of whoever goes by a name.
	Entrant func(name string) string

	blobs   *blob.Store
	labs    labs
	earlier map[string]labs
}

// labs are one contest's, by task.
type labs map[string]*lab

type lab struct {
	assignment event.Assignment
	handIns    map[string]event.HandIn
}

// Task is what NewIndex and NewDictionary need of one lab.
type Task struct {
	Submissions []Submission
	Starter     []File
	Patterns    []event.Pattern
}

// Opener opens a contest of a track, or with "" of any.
type Opener func(ctx context.Context, name, track string) (*publish.Contest, error)

// Load reads the assignments, and the version that counts for each student, but no file yet.
func Load(ctx context.Context, open Opener, blobs *blob.Store, contest string, earlier []string) (*Contest, error) {
	c := &Contest{blobs: blobs, earlier: map[string]labs{}}
	for _, name := range append([]string{contest}, earlier...) {
		opened, err := open(ctx, name, "")
		if errors.Is(err, publish.ErrNoContest) || err == nil && opened.Track() != event.Track {
			return nil, fmt.Errorf("%w %q", ErrNoLab, name)
		} else if err != nil {
			return nil, err
		}
		found, err := readLabs(ctx, opened)
		if err != nil {
			return nil, err
		}
		if name == contest {
			c.labs, c.Entrant = found, opened.View.Entrant
		} else {
			c.earlier[name] = found
		}
	}
	return c, nil
}

func readLabs(ctx context.Context, contest *publish.Contest) (labs, error) {
	if err := contest.Load(ctx); err != nil { // verdicts decide which version is the best
		return nil, err
	}
	found := labs{}
	for _, task := range contest.View.Tasks() {
		assignment, err := publish.Value[event.Assignment](contest, event.AssignmentSlot(task))
		if err != nil {
			return nil, err
		}
		versions, err := contest.View.Versions(task)
		if err != nil {
			return nil, err
		}
		found[task] = &lab{assignment: assignment, handIns: map[string]event.HandIn{}}
		for _, version := range versions {
			if version.Counts {
				found[task].handIns[version.Entrant] = rules.WorkOf(version).Value
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w %q", ErrNoLab, contest.Name())
	}
	return found, nil
}

// Tasks names the contest's labs, in order.
func (c *Contest) Tasks() []string { return slices.Sorted(maps.Keys(c.labs)) }

// Task reads the files of a lab. An earlier contest adds its lab of the same
// name or, since labs get renamed, all of its labs if it has none. Its entrants
// are called contest/entrant, or contest/task/entrant if it adds several labs.
func (c *Contest) Task(ctx context.Context, name string) (*Task, error) {
	own := c.labs[name]
	if own == nil {
		return nil, fmt.Errorf("there is no task %q", name)
	}
	task := &Task{Patterns: own.assignment.Patterns}
	if err := c.add(ctx, task, own, ""); err != nil {
		return nil, err
	}
	for contest, earlier := range c.earlier {
		if earlier[name] != nil {
			earlier = labs{name: earlier[name]}
		}
		for title, l := range earlier {
			cohort := contest + "/"
			if len(earlier) > 1 {
				cohort += title + "/"
			}
			if err := c.add(ctx, task, l, cohort); err != nil {
				return nil, err
			}
		}
	}
	return task, nil
}

func (c *Contest) add(ctx context.Context, task *Task, l *lab, cohort string) error {
	starter, err := c.starter(ctx, l.assignment.Starter)
	if err != nil {
		return fmt.Errorf("read the starter code: %w", err)
	}
	submissions := make([]Submission, len(l.handIns))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for i, entrant := range slices.Sorted(maps.Keys(l.handIns)) {
		s := &submissions[i]
		s.Entrant, s.Cohort = cohort+entrant, cohort
		reads.Go(func() error {
			texts := map[string][]byte{}
			for _, file := range l.handIns[entrant].Files {
				if file.Blob == "" {
					continue
				}
				text, err := c.blobs.Bytes(ctx, file.Blob)
				if err != nil {
					return fmt.Errorf("read %s of %s: %w", file.Path, s.Entrant, err)
				}
				texts[file.Path] = text
			}
			s.Files = built(l.assignment.Recipe, texts)
			return ctx.Err()
		})
	}
	err = reads.Wait()
	task.Starter, task.Submissions = append(task.Starter, starter...), append(task.Submissions, submissions...)
	return err
}

// built gives those of a student's texts that make the program, or all of them if there is no program.
func built(recipe event.Recipe, texts map[string][]byte) (files []File) {
	if choice := sources.Choose(recipe, texts, nil); choice.Absent == "" {
		texts = choice.Texts
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if _, known := lexer.LanguageOf(name); known {
			files = append(files, File{name, string(texts[name])})
		}
	}
	return files
}

func (c *Contest) starter(ctx context.Context, hash string) (files []File, err error) {
	if hash == "" {
		return nil, nil
	}
	archive, err := c.blobs.Bytes(ctx, hash)
	if err != nil {
		return nil, err
	}
	err = tree.Walk(bytes.NewReader(archive), func(name string, _ int64, content io.Reader) error {
		if _, known := lexer.LanguageOf(name); !known {
			return nil
		}
		text, err := io.ReadAll(content)
		files = append(files, File{name, string(text)})
		return err
	})
	return files, err
}

// ReadTask reads the files of given hand-ins, whether or not they are a contest's current ones.
func ReadTask(ctx context.Context, blobs *blob.Store, assignment event.Assignment, handIns map[string]event.HandIn) (*Task, error) {
	task := &Task{Patterns: assignment.Patterns}
	return task, (&Contest{blobs: blobs}).add(ctx, task, &lab{assignment, handIns}, "")
}
