package lab

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/tracks/lab/similarity"
)

// mostPairs are listed for a task.
const mostPairs = 100

type similarPair struct {
	Task       string  `json:"task"`
	EntrantA   string  `json:"entrant_a"`
	EntrantB   string  `json:"entrant_b"`
	Similarity float64 `json:"similarity"`
}

type comparison struct {
	Similarity float64 `json:"similarity"`
	A          side    `json:"a"`
	B          side    `json:"b"`
}

type side struct {
	Entrant string       `json:"entrant"`
	Files   []markedFile `json:"files"`
}

type markedFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
	// Lines has the first and last line of each match, and the match's number.
	Lines [][3]int `json:"lines"`
}

func (s *server) similarityRoutes() []route.Route {
	return []route.Route{
		{Pattern: "GET " + route.ContestPath + "/similar", Summary: "List a lab's most similar pairs", Query: []string{"task"}, Gives: []similarPair{}, Handle: s.similar},
		{Pattern: "GET " + route.ContestPath + "/similar/pair", Summary: "Show what two students share", Query: []string{"task", "a", "b"}, Gives: comparison{}, Handle: s.compare},
	}
}

// eachIndex visits the lab that the query names, or all.
func (s *server) eachIndex(c *route.Call, visit func(task string, index *similarity.Index) error) error {
	contest, err := similarity.Load(c.Ctx, s.Pipeline.Contest, s.Pipeline.Blobs, c.Request.PathValue("contest"), nil)
	if errors.Is(err, similarity.ErrNoLab) {
		return route.Fail(http.StatusNotFound, "%v", err)
	} else if err != nil {
		return err
	}
	for _, name := range contest.Tasks() {
		if cmp.Or(c.Query("task"), name) != name {
			continue
		}
		task, err := contest.Task(c.Ctx, name)
		if err == nil {
			err = visit(name, similarity.NewIndex(task.Submissions, task.Starter))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *server) similar(c *route.Call) error {
	var list []similarPair
	err := s.eachIndex(c, func(task string, index *similarity.Index) error {
		pairs, _, err := index.Pairs(c.Ctx, 0, mostPairs)
		for _, pair := range pairs {
			list = append(list, similarPair{task, pair.A.Entrant, pair.B.Entrant, pair.Similarity})
		}
		return err
	})
	slices.SortStableFunc(list, func(a, b similarPair) int { return cmp.Compare(b.Similarity, a.Similarity) })
	return c.JSON(list, err)
}

func (s *server) compare(c *route.Call) error {
	var found *comparison
	err := s.eachIndex(c, func(_ string, index *similarity.Index) error {
		if pair, ok := index.Pair(c.Query("a"), c.Query("b")); ok && found == nil {
			spans := index.Spans(pair)
			found = &comparison{
				pair.Similarity, mark(pair.A, spans, func(s similarity.Span) similarity.Place { return s.A }),
				mark(pair.B, spans, func(s similarity.Span) similarity.Place { return s.B }),
			}
		}
		return nil
	})
	if err == nil && found == nil {
		err = fmt.Errorf("that pair was %w", live.ErrNotFound)
	}
	return c.JSON(found, err)
}

func mark(submission *similarity.Submission, spans []similarity.Span, own func(similarity.Span) similarity.Place) side {
	marked := side{Entrant: submission.Entrant}
	for _, file := range submission.Files {
		m := markedFile{Path: file.Path, Text: file.Text}
		for i, span := range spans {
			if place := own(span); place.File == file.Path {
				m.Lines = append(m.Lines, [3]int{place.Line, place.EndLine, i + 1})
			}
		}
		marked.Files = append(marked.Files, m)
	}
	return marked
}
