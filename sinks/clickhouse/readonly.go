package clickhouse

import (
	"context"
	"encoding/base64"
	"errors"
	"reflect"
	"regexp"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
)

// ErrFormatClause is returned by UserQuery, whose answer is rows and not text.
var ErrFormatClause = errors.New("the query has a FORMAT clause")

// These match a statement as ClickHouse itself writes it out.
var (
	quoted       = regexp.MustCompile("'(\\\\.|[^'\\\\])*'|`(\\\\.|[^`\\\\])*`")
	reads        = regexp.MustCompile(`^\(*(SELECT|WITH|SHOW|DESCRIBE|EXISTS|EXPLAIN)\b`)
	formatClause = regexp.MustCompile(` FORMAT \w+( SETTINGS .*)?$`)
)

// UserQuery is typedQuery for a statement that a user wrote. It changes nothing,
// and opens no URL or file through a table function, even if the DSN's user may.
func (s *Store) UserQuery(ctx context.Context, query string) (columns []string, types map[string]reflect.Type, values [][]any, err error) {
	var (
		statement string
		readonly  uint8
	)
	encoded := base64.StdEncoding.EncodeToString([]byte(strings.TrimRight(query, queryEnd)))
	err = s.writer.QueryRow(ctx, "SELECT formatQuerySingleLine(base64Decode(?)), toUInt8(getSetting('readonly'))", encoded).Scan(&statement, &readonly)
	if refusal, ok := errors.AsType[*ch.Exception](err); ok {
		refusal.Message, _, _ = strings.Cut(refusal.Message, ": In scope SELECT formatQuerySingleLine")
	}
	switch statement = quoted.ReplaceAllString(statement, "quoted"); {
	case err != nil:
		return nil, nil, nil, plain(err)
	case !reads.MatchString(statement): // no setting forbids KILL QUERY
		return nil, nil, nil, errors.New("only SELECT, SHOW, DESCRIBE, EXISTS and EXPLAIN can be run: queries are read-only")
	case formatClause.MatchString(statement):
		return nil, nil, nil, ErrFormatClause
	case s.config.Reader != s.config.Writer || readonly != 0: // such a user has its own limits, and may not change them
		return s.typedQuery(ctx, query, nil)
	}
	// Unlike 2, this also forbids the table functions that reach outside.
	strict, err := s.config.connect(s.config.Reader, s.config.Database, ch.Settings{"readonly": 1})
	if err != nil {
		return nil, nil, nil, err
	}
	defer strict.Close()
	return (&Store{reader: strict}).typedQuery(ctx, query, nil)
}
