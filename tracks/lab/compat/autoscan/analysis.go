package autoscan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/similarity"
)

const (
	// flagSimilarity is autOScan's threshold.
	flagSimilarity = 0.7
	// mostPairs are listed, of which the first mostWithSpans can have spans.
	mostPairs       = 50_000
	mostWithSpans   = 500
	maxSnippetBytes = 2 << 10
)

// Question asks for an analysis of a run.
type Question struct {
	RunID string `json:"run_id"`
	Spans bool   `json:"include_spans"`
	// MinScore runs from 0 to 100.
	MinScore float64 `json:"min_score"`
}

// Analysis has one report or both. Its Summary counts what they list.
type Analysis struct {
	RunID       string            `json:"run_id,omitempty"`
	Similarity  *similarityReport `json:"similarity,omitzero"`
	AIDetection *patternReport    `json:"ai_detection,omitzero"`
	Submissions []joinedSource    `json:"submissions,omitempty"`
	Summary     map[string]int    `json:"summary"`
	Warnings    []string          `json:"warnings"`
}

type similarityReport struct {
	SourceFile string       `json:"source_file"`
	Pairs      []scoredPair `json:"pairs"`
}

type scoredPair struct {
	A       string       `json:"a"`
	B       string       `json:"b"`
	Percent float64      `json:"similarity_percent"`
	Flagged bool         `json:"flagged"`
	Matches []sharedCode `json:"matches,omitempty"`
}

type sharedCode struct {
	Hash string     `json:"hash"`
	A    []codeSpan `json:"spans_a"`
	B    []codeSpan `json:"spans_b"`
}

type codeSpan struct {
	File      string `json:"file"`
	StartLine int    `json:"start_line"`
	StartCol  int    `json:"start_col"`
	EndLine   int    `json:"end_line"`
	EndCol    int    `json:"end_col"`
	Snippet   string `json:"snippet"`
}

type patternReport struct {
	SourceFile  string          `json:"source_file"`
	Entries     int             `json:"dictionary_entry_count"`
	Submissions []patternResult `json:"submissions"`
}

type patternResult struct {
	ID         string         `json:"id"`
	MatchCount int            `json:"match_count"`
	BestScore  float64        `json:"best_score"`
	Flagged    bool           `json:"flagged"`
	Matches    []patternMatch `json:"matches,omitempty"`
}

type patternMatch struct {
	EntryID string     `json:"entry_id"`
	Title   string     `json:"title"`
	Score   float64    `json:"jaccard"`
	Flagged bool       `json:"flagged"`
	Spans   []codeSpan `json:"spans,omitempty"`
}

// Similarity compares the submissions of a run with each other.
func (s *Service) Similarity(ctx context.Context, q Question) (*Analysis, error) {
	task, file, err := s.readRun(ctx, q.RunID)
	if err != nil {
		return nil, err
	}
	a := &Analysis{RunID: q.RunID, Summary: map[string]int{}}
	return a, a.compare(ctx, task, file, q)
}

// Patterns compares the submissions of a run with the dictionary that it had.
func (s *Service) Patterns(ctx context.Context, q Question) (*Analysis, error) {
	task, file, err := s.readRun(ctx, q.RunID)
	if err != nil {
		return nil, err
	}
	a := &Analysis{RunID: q.RunID, Summary: map[string]int{}}
	a.detect(task, file, q)
	return a, nil
}

func (s *Service) readRun(ctx context.Context, id string) (task *similarity.Task, file string, err error) {
	run, err := FindRun(ctx, s.Pipeline, id)
	if err != nil {
		return nil, "", err
	}
	handIns := map[string]event.HandIn{}
	for id, work := range run.Works {
		handIns[id] = work.HandIn
	}
	task, err = similarity.ReadTask(ctx, s.Pipeline.Blobs, run.Assignment, handIns)
	return task, mainFile(run.Assignment), err
}

func (a *Analysis) compare(ctx context.Context, task *similarity.Task, file string, q Question) error {
	index := similarity.NewIndex(task.Submissions, task.Starter)
	pairs, total, err := index.Pairs(ctx, q.MinScore/100, mostPairs)
	if total > len(pairs) {
		a.Warnings = append(a.Warnings, fmt.Sprintf("only the highest %d of %d pairs are listed", len(pairs), total))
	}
	if blank := index.Blank(); len(blank) > 0 {
		a.Warnings = append(a.Warnings, "these have no code of their own to compare: "+strings.Join(blank, ", "))
	}
	a.Similarity, a.Summary["pair_count"], a.Summary["flagged_pairs"] = &similarityReport{SourceFile: file}, len(pairs), 0
	for i, pair := range pairs {
		scored := scoredPair{A: pair.A.Entrant, B: pair.B.Entrant, Percent: 100 * pair.Similarity, Flagged: pair.Similarity >= flagSimilarity}
		if scored.Flagged {
			a.Summary["flagged_pairs"]++
		}
		if q.Spans && i < mostWithSpans && pair.Similarity > 0 {
			for _, span := range index.Spans(pair) {
				inA, inB := quote(pair.A.Files, span.A), quote(pair.B.Files, span.B)
				hash := sha256.Sum256(fmt.Append(nil, inA, inB))
				scored.Matches = append(scored.Matches, sharedCode{fmt.Sprintf("%x", hash[:8]), []codeSpan{inA}, []codeSpan{inB}})
			}
		}
		a.Similarity.Pairs = append(a.Similarity.Pairs, scored)
	}
	return err
}

func (a *Analysis) detect(task *similarity.Task, file string, q Question) {
	if len(task.Patterns) == 0 {
		a.Warnings = append(a.Warnings, "there is no "+dictionaryFile+", so nothing was looked for")
	}
	dictionary, report, flagged := similarity.NewDictionary(task.Patterns, task.Starter), &patternReport{SourceFile: file, Entries: len(task.Patterns)}, 0
	for _, submission := range task.Submissions {
		result := patternResult{ID: submission.Entrant}
		for _, match := range dictionary.Match(submission.Files) {
			if match.Score == 0 || match.Score < q.MinScore/100 {
				continue
			}
			found := patternMatch{EntryID: match.Pattern.ID, Title: match.Pattern.Title, Score: match.Score, Flagged: match.Flagged()}
			if q.Spans {
				for _, place := range match.Places {
					found.Spans = append(found.Spans, quote(submission.Files, place))
				}
			}
			result.Matches, result.BestScore, result.Flagged = append(result.Matches, found), max(result.BestScore, found.Score), result.Flagged || found.Flagged
		}
		if result.MatchCount = len(result.Matches); result.MatchCount == 0 && q.MinScore > 0 {
			continue
		} else if result.Flagged {
			flagged++
		}
		slices.SortStableFunc(result.Matches, func(a, b patternMatch) int { return cmp.Compare(b.Score, a.Score) })
		report.Submissions = append(report.Submissions, result)
	}
	slices.SortStableFunc(report.Submissions, func(a, b patternResult) int { return cmp.Compare(b.BestScore, a.BestScore) })
	a.AIDetection, a.Summary["submission_count"], a.Summary["flagged_submissions"] = report, len(report.Submissions), flagged
}

// quote gives a place with the whole lines that it touches.
func quote(files []similarity.File, place similarity.Place) codeSpan {
	var snippet strings.Builder
	if at := slices.IndexFunc(files, func(f similarity.File) bool { return f.Path == place.File }); at >= 0 {
		number := 0
		for line := range strings.Lines(files[at].Text) {
			if number++; number > place.EndLine {
				break
			} else if number >= place.Line {
				snippet.WriteString(line[:min(len(line), maxSnippetBytes-snippet.Len())])
			}
		}
	}
	return codeSpan{place.File, place.Line, place.Col, place.EndLine, place.EndCol, valid(strings.TrimSpace(snippet.String()))}
}
