package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

// labelRounding lets a label give a score to two decimals.
const labelRounding = 0.005

// performance is all that a solution's labels can speak of.
type performance struct {
	trial
	assignment event.Assignment
	// scores are by group, and messages by test.
	scores   map[string]float64
	messages []string
}

func assess(ctx context.Context, blobs *blob.Store, a event.Assignment, t trial) (p performance, err error) {
	p = performance{trial: t, assignment: a, messages: make([]string, len(t.outcomes))}
	if t.outcomes == nil {
		return p, nil
	}
	for i, outcome := range t.outcomes {
		for _, run := range outcome.Runs {
			if run.JudgeMessage == "" {
				continue
			}
			message, err := blobs.Bytes(ctx, run.JudgeMessage)
			if err != nil {
				return p, err
			}
			p.messages[i] += string(message)
		}
	}
	p.scores, err = rules.Scores(a, t.outcomes)
	return p, err
}

// meets reports whether a solution did what is said of it. If its verdict does not show why not, the text does.
func (p performance) meets(r labpolicy.Reference) (bool, string) {
	switch {
	case r.Verdicts != nil && !slices.Contains(r.Verdicts, p.verdict):
		return false, ""
	case p.outcomes == nil:
		return r.Verdicts != nil, ""
	case r.Expect == labpolicy.Accepted && r.Demands == nil:
		return p.verdict == event.Pass, ""
	case r.Expect == labpolicy.PartlyAccepted && p.assignment.Subtasks == nil:
		return p.verdict != event.Pass, ""
	case r.Expect == labpolicy.PartlyAccepted && p.scores["."] >= p.assignment.Subtasks.Max:
		return false, "it has the full score"
	}
	for _, demand := range r.Demands {
		if why := p.shortOf(demand); why != "" {
			return false, why
		}
	}
	return true, ""
}

func (p performance) shortOf(demand labpolicy.Demand) string {
	required, said := demand.Required == nil, demand.Message == ""
	for i, test := range p.assignment.Tests {
		if !demand.Covers[test.Name] {
			continue
		}
		outcome := p.outcomes[i]
		if demand.Permitted != nil && !slices.Contains(demand.Permitted, outcome.Verdict) {
			return fmt.Sprintf("test %s: %s", test.Name, strings.TrimSuffix(outcome.Verdict+" is not permitted: "+outcome.Reason, ": "))
		}
		required, said = required || slices.Contains(demand.Required, outcome.Verdict), said || strings.Contains(p.messages[i], demand.Message)
	}
	switch {
	case !required:
		return "no test gives " + strings.Join(demand.Required, " or ")
	case !said:
		return fmt.Sprintf("no message for the judges has %q", demand.Message)
	}
	for _, group := range demand.Groups {
		if score := p.scores[group]; demand.Score != nil && (score < demand.Score[0]-labelRounding || score > demand.Score[1]+labelRounding) {
			labelled := slices.Compact([]string{fmt.Sprint(demand.Score[0]), fmt.Sprint(demand.Score[1])})
			return fmt.Sprintf("%s scores %.6g, but is labelled %s", cmp.Or(strings.TrimPrefix(group, "."), "it"), score, strings.Join(labelled, " to "))
		}
	}
	return ""
}
