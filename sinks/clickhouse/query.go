package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Query runs a read-only query with {name:Type} parameters. A NULL comes back
// as nil, and any other value as the driver's Go type for its column.
func (s *Store) Query(ctx context.Context, query string, params map[string]any) (columns []string, values [][]any, err error) {
	columns, _, values, err = s.all(ctx, query, params)
	return columns, values, err
}

// typedQuery is Query, and also gives the Go type of each column, by its name.
// It finds the columns of a SELECT that has no rows, which HTTP does not send.
func (s *Store) typedQuery(ctx context.Context, query string, params map[string]any) (columns []string, types map[string]reflect.Type, values [][]any, err error) {
	if columns, types, values, err = s.all(ctx, query, params); err != nil || len(columns) > 0 {
		return columns, types, values, err
	}
	_, described, _ := s.Query(ctx, "DESCRIBE (\n"+strings.TrimRight(query, queryEnd)+"\n)", params) // only a SELECT can be described
	for _, row := range described {
		name := fmt.Sprint(row[0])
		if empty, err := column.Type(fmt.Sprint(row[1])).Column(name, &column.ServerContext{Timezone: time.UTC}); err == nil {
			types[name] = empty.ScanType()
		}
		columns = append(columns, name)
	}
	return columns, types, nil, nil
}

// queryEnd is what may trail a query.
const queryEnd = "; \t\r\n"

func (s *Store) all(ctx context.Context, query string, params map[string]any) (columns []string, types map[string]reflect.Type, values [][]any, err error) {
	described, err := s.each(ctx, query, params, func(row []any) { values = append(values, row) })
	types = map[string]reflect.Type{}
	for _, c := range described {
		columns, types[c.Name()] = append(columns, c.Name()), c.ScanType()
	}
	return columns, types, values, err
}

func (s *Store) each(ctx context.Context, query string, params map[string]any, visit func([]any)) (columns []driver.ColumnType, err error) {
	var args []any
	for name, value := range params {
		args = append(args, ch.Named(name, value))
	}
	s.queries.Add(1)
	rows, err := s.reader.Query(ctx, strings.TrimRight(query, queryEnd), args...)
	if err != nil {
		return nil, plain(err)
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	types := rows.ColumnTypes()
	for rows.Next() {
		row := make([]any, len(types))
		for i, column := range types {
			row[i] = new(any)
			if t := column.ScanType(); t != nil {
				row[i] = reflect.New(t).Interface()
			}
		}
		if err := rows.Scan(row...); err != nil {
			return nil, plain(err)
		}
		for i, cell := range row {
			row[i] = dereference(reflect.ValueOf(cell))
		}
		visit(row)
	}
	return types, plain(rows.Err())
}

func dereference(value reflect.Value) any {
	for value.Kind() == reflect.Pointer {
		if value.IsNil() {
			return nil
		}
		value = value.Elem()
	}
	return value.Interface()
}

// plain leaves the transport out of what the server said of a query.
func plain(err error) error {
	if refusal, ok := errors.AsType[*ch.Exception](err); ok {
		return fmt.Errorf("ClickHouse: %s (code %d)", strings.TrimSpace(refusal.Message), refusal.Code)
	}
	return err
}
