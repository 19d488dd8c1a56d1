package read

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

const oneInstance = `{"instance_id":"x","repo":"a/b","patch":" \n","FAIL_TO_PASS":"[\"t.py::a[1, 2]\"]","PASS_TO_PASS":["t.py::b","t.py::a[1, 2]"]}`

func datasetOf(t *testing.T, name, content string) (*Benchmark, error) {
	return Read(filepath.Join(folder(t, map[string]string{name: content}), name), Options{})
}

func parquetOf(t *testing.T, rows string) string {
	fields := []arrow.Field{{Name: "PASS_TO_PASS", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true}}
	for name := range strings.FieldsSeq("instance_id repo problem_statement patch FAIL_TO_PASS") {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	table := must(array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), []string{rows}))
	var content bytes.Buffer
	want.NoError(t, pqarrow.WriteTable(table, &content, 2, nil, pqarrow.DefaultWriterProps()))
	return content.String()
}

func TestEveryFormOfDataset(t *testing.T) {
	const bad = `{"instance_id":"y","FAIL_TO_PASS":"['a']"}`
	for name, content := range map[string]string{
		"set.jsonl:2":        "\ufeff" + oneInstance + "\r\n" + bad + "\r\n",
		"array.json:2":       "[" + oneInstance + ",\n" + bad + "]",
		"keyed.json:2":       `{"x":` + strings.Replace(oneInstance, `"instance_id":"x",`, "", 1) + ",\n" + `"y":` + bad + "}",
		"set.parquet, row 2": parquetOf(t, "["+oneInstance+","+bad+","+oneInstance+"]"),
	} {
		b, err := datasetOf(t, name[:strings.IndexAny(name, ":,")], content)
		want.NoError(t, err)
		want.Equal(t, len(b.entries), 1)
		want.Equal(t, b.entries[0].task+b.entries[0].verbatim("patch"), "x \n")
		want.Equal(t, must(b.entries[0].suite(true)),
			event.Suite{FailToPass: []string{"t.py::a[1, 2]"}, PassToPass: []string{"t.py::b"}, Parser: "pytest", EvalType: "pass_and_fail"})
		want.Error(t, fmt.Errorf("%s", b.Problems), name+": y: FAIL_TO_PASS must be a JSON array")
	}
}

func TestUnusableDatasets(t *testing.T) {
	whole := parquetOf(t, "["+oneInstance+"]")
	for _, c := range [][3]string{
		{"a.parquet", whole[:len(whole)/2], "a.parquet: it is not a Parquet file"},
		{"a.json", "[\n" + oneInstance + ",\n]", "a.json:3:"},
		{"a.jsonl", `{"instance_id":"x","model_patch":""}`, "give the data set first"},
		{"a.json", "[]", "no usable instance"},
	} {
		_, err := datasetOf(t, c[0], c[1])
		want.Error(t, err, c[2])
	}
}

func TestAnInstanceGetsItsRunnerOrARefusal(t *testing.T) {
	const testPatch = `"test_patch":"diff --git a/tests/a/tests.py b/tests/a/tests.py\n--- a/tests/a/tests.py\n+++ b/tests/a/tests.py\n@@ -1 +1 @@\n-a\n+b\n"`
	for _, c := range []struct {
		fields string
		cloned bool
		want   string
	}{
		{`"repo":"django/django","FAIL_TO_PASS":["test_a (a.tests.A)"]`, true, "--parallel 1 a.tests] <nil>"},
		{`"repo":"pallets/flask","FAIL_TO_PASS":["t.py::a"]`, false, "[pytest -rA tests/a/tests.py] <nil>"},
		{`"repo":"pallets/flask","FAIL_TO_PASS":["t.py::a"]`, true, "[] <nil>"},
		{`"repo":"a/b","FAIL_TO_PASS":["test_a (a.tests.A)"]`, true, "give it an eval_script"},
		{`"repo":"a/b","FAIL_TO_PASS":["a"],"eval_script":"true"`, false, "give the instance a log_parser"},
		{`"repo":"a/b","FAIL_TO_PASS":"[]"`, true, "FAIL_TO_PASS is empty"},
	} {
		b := must(datasetOf(t, "a.json", `{"instance_id":"x",`+testPatch+","+c.fields+"}"))
		suite, err := b.entries[0].suite(c.cloned)
		if got := fmt.Sprint(suite.Command, err); !strings.Contains(got, c.want) {
			t.Errorf("%s gives %s, want %s", c.fields, got, c.want)
		}
	}
}

func TestNamedFiles(t *testing.T) {
	before, after := namedFiles("diff --git a/empty b/empty\nnew file mode 100644\n" +
		"diff --git a/old b/new\nrename from old\nrename to new\n" +
		"--- a/gone\n+++ /dev/null\n--- /dev/null\n+++ b/a b\t\n--- \"a/\\303\\251\"\n+++ \"b/\\303\\251\"\n")
	want.Equal(t, before, []string{"empty", "old", "gone", "é"})
	want.Equal(t, after, []string{"empty", "new", "a b", "é"})
}
