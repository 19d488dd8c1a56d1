package autoscan

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
	"github.com/scoreline/scoreline/tracks/lab/similarity"
)

// joinedName stands for all of a submission's files in a Survey.
const joinedName = "submission.c"

// joinedSource is a submission's files as one text, whose lines the spans count.
type joinedSource struct {
	ID     string       `json:"id"`
	Source string       `json:"source"`
	Files  []joinedPart `json:"files"`
}

type joinedPart struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
}

// Survey makes both analyses of a zip of C programs, with no assignment. It stores nothing.
func (s *Service) Survey(ctx context.Context, zip string, progress Progress) (*Analysis, error) {
	temp, err := scratch.NewFolder("autoscan")
	if err != nil {
		return nil, err
	}
	defer temp.Discard()
	progress(0.1, "Reading submissions")
	a := &Analysis{Summary: map[string]int{}}
	task, err := a.readZip(ctx, zip, filepath.Join(temp.Path, "blobs"))
	if err != nil {
		return nil, err
	}
	dictionary := filepath.Join(temp.Path, dictionaryFile)
	if _, err := s.fetch(ctx, dictionaryFile, dictionary, MaxBytes); err == nil {
		if task.Patterns, err = labpolicy.ReadDictionary(dictionary); err != nil {
			return nil, refuse(err, temp.Path)
		}
	} else if !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	progress(0.4, "Computing similarity")
	if err := a.compare(ctx, task, joinedName, Question{Spans: true}); err != nil {
		return nil, err
	}
	progress(0.8, "Looking for patterns")
	a.detect(task, joinedName, Question{Spans: true})
	return a, nil
}

func (a *Analysis) readZip(ctx context.Context, zip, scratch string) (*similarity.Task, error) {
	blobs, err := blob.Open(ctx, scratch, "")
	if err != nil {
		return nil, err
	}
	onlyC := slices.DeleteFunc(labpolicy.Languages(), func(l event.Language) bool { return l.Family != "c" })
	class, err := read.OpenClass(zip, event.Recipe{Languages: onlyC})
	if err != nil {
		return nil, refuse(err, filepath.Dir(zip))
	}
	defer class.Close() //nolint:errcheck // it was only read
	a.Warnings = class.Notes
	handIns := map[string]event.HandIn{}
	for _, id := range class.Students() {
		if handIns[id], err = class.Pack(ctx, blobs, id); err != nil {
			return nil, err
		} else if problem := handIns[id].Problem; problem != "" {
			a.Warnings = append(a.Warnings, id+": "+problem)
		}
	}
	task, err := similarity.ReadTask(ctx, blobs, event.Assignment{}, handIns)
	for i, submission := range task.Submissions {
		joined := join(submission)
		a.Submissions, task.Submissions[i].Files = append(a.Submissions, joined), []similarity.File{{Path: joinedName, Text: joined.Source}}
	}
	return task, err
}

func join(submission similarity.Submission) joinedSource {
	joined, lines := joinedSource{ID: submission.Entrant}, 0
	var source strings.Builder
	for _, file := range submission.Files {
		text := valid(strings.TrimSuffix(file.Text, "\n")) + "\n"
		part := joinedPart{file.Path, lines + 1, lines + strings.Count(text, "\n")}
		joined.Files, lines = append(joined.Files, part), part.EndLine
		source.WriteString(text)
	}
	joined.Source = source.String()
	return joined
}
