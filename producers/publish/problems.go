package publish

import (
	"fmt"
	"strings"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// shown is how many problems are named; the rest are only counted.
const shown = 5

// Problems counts the parts of an input that were left out.
type Problems struct {
	Count int
	first []string
}

// Add notes one problem at a place such as "file:line".
func (p *Problems) Add(place string, reason error) {
	if p.Count++; len(p.first) < shown {
		p.first = append(p.first, fmt.Sprintf("%s: %v", place, reason))
	}
}

// Merge adds the problems of another input.
func (p *Problems) Merge(other Problems) {
	p.Count += other.Count
	p.first = append(p.first, other.first[:min(len(other.first), shown-len(p.first))]...)
}

// String lists the first few problems, each on an indented line of its own.
func (p Problems) String() string {
	var text strings.Builder
	for _, problem := range p.first {
		text.WriteString("\n  " + problem)
	}
	if more := p.Count - len(p.first); more > 0 {
		fmt.Fprintf(&text, "\n  and %d more", more)
	}
	return text.String()
}

// DeadLetter reports input that a producer cannot even publish.
func DeadLetter(contest, source, reason, excerpt string) (stream.Record, error) {
	letter := schemas.DeadLetter{Stage: "read", Contest: contest, Source: source, Reason: reason, Excerpt: excerpt}
	letter.Seal()
	return stream.Event(schemas.TopicDeadLetters, "", letter.ID, letter)
}
