package clickhouse

import (
	"context"
	"fmt"

	"github.com/scoreline/scoreline/schemas"
)

// DeadLetters returns those that are still open, of one contest or with "" of all, in order of file and line.
func (s *Store) DeadLetters(ctx context.Context, contest string) ([]schemas.DeadLetter, error) {
	return s.deadLetters(ctx, contest, "")
}

// SomeDeadLetters returns a stretch of DeadLetters.
func (s *Store) SomeDeadLetters(ctx context.Context, contest string, offset, limit int) ([]schemas.DeadLetter, error) {
	return s.deadLetters(ctx, contest, fmt.Sprintf(" LIMIT %d OFFSET %d", limit, offset))
}

func (s *Store) deadLetters(ctx context.Context, contest, bounds string) ([]schemas.DeadLetter, error) {
	const query = `SELECT id, stage, contest, source, position, reason, excerpt FROM dead_letters WHERE {contest:String} IN ('', contest)
		ORDER BY contest, replaceRegexpOne(source, ':\\d+$', ''), length(source), source, reason`
	var all []schemas.DeadLetter
	_, err := s.each(ctx, query+bounds, map[string]any{"contest": contest}, func(row []any) {
		var d schemas.DeadLetter
		for i, field := range []*string{&d.ID, &d.Stage, &d.Contest, &d.Source, &d.Position, &d.Reason, &d.Excerpt} {
			*field = fmt.Sprint(row[i])
		}
		all = append(all, d)
	})
	return all, err
}
