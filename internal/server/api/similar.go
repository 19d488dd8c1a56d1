package api

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scoreline/scoreline/internal/server/live"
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

func (s *Server) similarityRoutes() []route {
	return []route{
		{pattern: "GET " + contestPath + "/similar", summary: "List a lab's most similar pairs", query: []string{"task"}, gives: []similarPair{}, handle: s.similar},
		{pattern: "GET " + contestPath + "/similar/pair", summary: "Show what two students share", query: []string{"task", "a", "b"}, gives: comparison{}, handle: s.compare},
	}
}

// eachIndex visits the lab that the query names, or all.
func (s *Server) eachIndex(c *call, visit func(task string, index *similarity.Index) error) error {
	contest, err := similarity.Load(c.ctx, s.Pipeline.Contest, s.Pipeline.Blobs, c.request.PathValue("contest"), nil)
	if err != nil {
		return err
	}
	for _, name := range contest.Tasks() {
		if cmp.Or(c.query("task"), name) != name {
			continue
		}
		task, err := contest.Task(c.ctx, name)
		if err == nil {
			err = visit(name, similarity.NewIndex(task.Submissions, task.Starter))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) similar(c *call) error {
	var list []similarPair
	err := s.eachIndex(c, func(task string, index *similarity.Index) error {
		pairs, _, err := index.Pairs(c.ctx, 0, mostPairs)
		for _, pair := range pairs {
			list = append(list, similarPair{task, pair.A.Entrant, pair.B.Entrant, pair.Similarity})
		}
		return err
	})
	slices.SortStableFunc(list, func(a, b similarPair) int { return cmp.Compare(b.Similarity, a.Similarity) })
	return c.json(list, err)
}

func (s *Server) compare(c *call) error {
	var found *comparison
	err := s.eachIndex(c, func(_ string, index *similarity.Index) error {
		if pair, ok := index.Pair(c.query("a"), c.query("b")); ok && found == nil {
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
	return c.json(found, err)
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
