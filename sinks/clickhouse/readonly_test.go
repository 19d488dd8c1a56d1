package clickhouse

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestAUsersQueryOnlyReads(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a query reached a URL") }))
	defer web.Close()
	file := filepath.Join(t.TempDir(), "out.csv")
	for _, dsn := range []string{overHTTP, native} {
		store := open(t, newConfig(dsn))
		for query, refusal := range map[string]string{
			"SELECT * FROM url('" + web.URL + "', LineAsString)":                       "readonly",
			"SELECT * FROM url('" + web.URL + "', LineAsString) SETTINGS readonly = 2": "readonly",
			"INSERT INTO FUNCTION file('" + file + "', CSV) SELECT 1":                  "read-only",
			"KILL QUERY WHERE query_id = 'none'":                                       "read-only",
			"select 'abc' format TSV; -- a comment":                                    ErrFormatClause.Error(),
			"SELECT 1 FORMAT JSON SETTINGS max_threads = 1":                            ErrFormatClause.Error(),
			"SELECT FROM WHERE (":                                                      "Syntax error",
		} {
			_, _, _, err := store.UserQuery(t.Context(), query)
			want.Error(t, err, refusal)
		}
		for query, value := range map[string]uint64{
			`/* c */ (SELECT count() FROM numbers(2) WHERE 'it\'s FORMAT TSV SETTINGS ?' != '')`: 2,
			`SELECT toUInt64(getSetting('select_sequential_consistency'))`:                       1,
			`SELECT toUInt64(count()) FROM system.tables
				WHERE database = currentDatabase() AND engine LIKE '%MergeTree' AND engine_full NOT LIKE '%fsync_after_insert = 1%'`: 0,
		} {
			_, _, rows, err := store.UserQuery(t.Context(), query)
			want.NoError(t, err)
			want.Equal(t, rows, [][]any{{value}})
		}
		columns, types, rows, err := store.UserQuery(t.Context(), "SELECT number AS n FROM numbers(0);")
		if err != nil || len(rows) > 0 || len(columns) != 1 || types["n"] != reflect.TypeFor[uint64]() {
			t.Errorf("a query with no rows gives %v, %v, %v, %v", columns, types, rows, err)
		}
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a query wrote a file")
	}
}
