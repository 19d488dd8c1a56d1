package read

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
	"pgregory.net/rapid"

	"github.com/scoreline/scoreline/internal/testkit/want"
)

func column(name string, kind arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: kind, Nullable: true}
}

func parquetOf(t *testing.T, rows string, columns ...arrow.Field) string {
	t.Helper()
	table, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema(columns, nil), []string{rows})
	want.NoError(t, err)
	var content bytes.Buffer
	want.NoError(t, pqarrow.WriteTable(table, &content, 2, nil, pqarrow.DefaultWriterProps()))
	return content.String()
}

func gzipOf(t *testing.T, content string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(content))
	want.NoError(t, err)
	want.NoError(t, w.Close())
	return out.String()
}

// zipOf gives each file the same content.
func zipOf(t *testing.T, content string, names ...string) string {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range names {
		file, err := w.Create(name)
		want.NoError(t, err)
		if !strings.HasSuffix(name, "/") {
			_, err = file.Write([]byte(content))
			want.NoError(t, err)
		}
	}
	want.NoError(t, w.Close())
	return out.String()
}

func wantValues(t *testing.T, content string, l *Labels) {
	t.Helper()
	got, err := ParsePredictions([]byte(content), l, false)
	if err != nil || fmt.Sprint(got) != "{[0.5] [0.25 1] []}" {
		t.Errorf("%.80q gives %v, %v", content, got, err)
	}
}

func TestPredictionsAsLibrariesSaveThem(t *testing.T) {
	const clean = "1 0.5\n20 0.25\n-5 1\n"
	table := parquetOf(t, `[{"p":0.5,"id":1},{"p":0.25,"id":20},{"p":1,"id":-5}]`,
		column("p", arrow.PrimitiveTypes.Float32), column("id", arrow.PrimitiveTypes.Float64), column("__index_level_0__", arrow.PrimitiveTypes.Int64))
	for _, content := range []string{
		"1.000000000000000000e+00 5.000000000000000000e-01\n2.0e+01 2.5e-01\n-5.0e+00 1.0e+00\n",
		"# seed 3\n# id pred\n" + clean + "# the end\n", "# run 2\n# pred,id\n0.5,1.0\n0.25,20.0\n1,-5.0\n",
		",id,pred\n0,1,0.5\n1,20,0.25\n2,-5,1\n", "\tid\tpred\n0\t1\t0.5\n1\t20\t0.25\n2\t-5\t1\n", ",0,1\n1,1.0,0.5\n20,20.0,0.25\n2,-5.0,1\n",
		",Unnamed: 0,pred,id\n0,0,0.5,1\n1,1,0.25,20\n2,2,1,-5\n", "\"\";\"id\";\"p\"\n\"1\";1;0,5\n\"2\";20;0,25\n\"3\";-5;1\n",
		",0\n1,0.5\n20,0.25\n-5,1\n", "id,0\n1,0.5\n20,0.25\n-5,1\n", "The best, and last, run\n" + clean,
		gzipOf(t, clean), zipOf(t, clean, "out/", "out/p.txt", "out/.DS_Store", "__MACOSX/out/._p.txt"), table, zipOf(t, table, "p.parquet"),
	} {
		wantValues(t, content, labels)
	}
}

func TestLabelsAsLibrariesSaveThem(t *testing.T) {
	const clean = "id,label\n1,1\n20,0\n-5,0\n"
	for _, content := range []string{
		"1.0e+00 1.0e+00\n2.0e+01 0.0e+00\n-5.0e+00 0.0e+00\n", "# made today, by hand\n# label id\n1 1\n0 20\n0 -5\n# the end\n", "# " + clean,
		",id,label\n0,1.0,1\n1,20.0,0\n2,-5.0,0\n", ",label\n1,1\n20,0\n-5,0\n",
		gzipOf(t, clean), gzipOf(t, "# "+clean), zipOf(t, parquetLabels(t), "l.parquet", "__MACOSX/._l.parquet"),
	} {
		got, err := readText(t, content)
		if err != nil || !bytes.Equal(got.Encode(), labels.Encode()) {
			t.Errorf("%.60q gives %v, %v", content, got, err)
		}
	}
	for content, cause := range map[string]string{
		"id,label\na,0\nb,1\na,1\n": `labels:4: the id "a" is also at`, "id,label\n01,0\n01,1\n": `the id "01" is also at`,
		"id,label\n,0\nb,1\n": "labels:2: the id is missing", "1 0\n2 1 1\n": "labels:2: the row has 3 cells", zipOf(t, clean, "a", "b"): "must hold one file",
	} {
		_, err := readText(t, content)
		want.Error(t, err, cause)
	}
}

func TestIDsThatAreText(t *testing.T) {
	l, err := readText(t, "id,label\n\"a, b\",1\na,0\n#3,0\n")
	want.NoError(t, err)
	for _, content := range []string{
		"id,p\n\"a, b\",0.5\na,0.25\n#3,1\n", "a, b 0.5\na 0,25\n#3 1\n", "\"a, b\";\"0,5\"\na;0,25\n#3;1\n",
		"p,id\n0.5,\"a, b\"\n0.25,a\n1,#3\n", ",id,p\n0,\"a, b\",0.5\n1,a,0.25\n2,#3,1\n",
		parquetOf(t, `[{"id":"a, b","p":0.5},{"id":"a","p":0.25},{"id":"#3","p":1}]`, column("id", arrow.BinaryTypes.String), column("p", arrow.PrimitiveTypes.Float64)),
	} {
		wantValues(t, content, l)
	}
}

func TestAnyIDThatCSVCanHoldIsFound(t *testing.T) {
	id := rapid.Map(rapid.StringMatching(`[a07e.é#,;| "]{0,4}[a07é#,;"]`), strings.TrimSpace)
	rapid.Check(t, func(rt *rapid.T) {
		ids := rapid.SliceOfNDistinct(id, 3, 3, rapid.ID).Draw(rt, "ids")
		table := func(values ...string) string {
			var out strings.Builder
			want.NoError(t, csv.NewWriter(&out).WriteAll([][]string{{"id", "label"}, {ids[0], values[0]}, {ids[1], values[1]}, {ids[2], values[2]}}))
			return out.String()
		}
		l, err := readText(t, table("1", "0", "0"))
		if err != nil {
			rt.Fatal(err)
		}
		if got, err := ParsePredictions([]byte(table("0.5", "0.25", "1")), l, false); err != nil || fmt.Sprint(got) != "{[0.5] [0.25 1] []}" {
			rt.Fatal(got, err)
		}
	})
}

func TestTwoSpellingsOfANumberStayDistinct(t *testing.T) {
	l, err := readText(t, "id,label\n8,0\n7,0\n007,1\n")
	want.NoError(t, err)
	wantValues(t, "007 0.5\n7 0.25\n8.0 1\n", l)
	for _, content := range []string{"7 0.5\n7 0.25\n8 1\n", "7.0 0.5\n7.0 0.25\n8.0 1\n"} {
		_, err = ParsePredictions([]byte(content), l, false)
		want.Error(t, err, `"007" and 7 are different ids`)
	}
}

func TestStoredLabelsKeepOpening(t *testing.T) {
	for stored, held := range map[string]*Labels{
		"scoreline labels 1\n\x09\x00\x0c\x01\x26\x00": labels,
		"scoreline labels 2\n\x06007\x01\x027\x00":     {names: []string{"007", "7"}, positive: []bool{true, false}},
	} {
		got, err := DecodeLabels([]byte(stored))
		want.NoError(t, err)
		want.Equal(t, fmt.Sprint(got), fmt.Sprint(held))
		want.Equal(t, string(held.Encode()), stored)
	}
}

func TestRejectionsNameTheCause(t *testing.T) {
	number := arrow.PrimitiveTypes.Float64
	table := parquetOf(t, `[{"id":1},{"p":1}]`, column("id", number), column("p", number))
	for content, cause := range map[string]string{
		"id,p0,p1\n1,0.5,0.5\n": `has ["id" "p0" "p1"]`, "0,1,0.5\n1,20,0.5\n": "only under a header", "0.5\n0.25\n1\n": `line 1: "0.5" stands alone`,
		",id,p\n0,1,\n": "line 2: the value is missing", "1.234567890123456768e+18 1\n": "a float cannot hold", "\x93NUMPY\x01\x00": "it is not text",
		zipOf(t, "1 1\n", "a", "b"): `has 2, such as "a" and "b"`, zipOf(t, "", "a/"): "holds no file", gzipOf(t, "1 1\n")[:15]: "cannot be unpacked",
		table: "row 1: the value is missing; row 2: the id is missing", table[:50]: "the Parquet is damaged",
		parquetOf(t, `[{"id":1,"p":[1]}]`, column("id", number), column("p", arrow.ListOf(number))): "not a list",
	} {
		_, err := ParsePredictions([]byte(content), labels, false)
		want.Error(t, err, cause)
	}
}

func TestUnpackingIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it unpacks half a gigabyte")
	}
	mebibyte := gzipOf(t, strings.Repeat("\n", 1<<20))
	_, err := ParsePredictions([]byte(strings.Repeat(mebibyte, maxFileBytes>>20+1)), labels, false)
	want.Error(t, err, "past the limit of 512 MiB")
}

func TestDamagedParquetIsAVerdict(t *testing.T) {
	sound := parquetOf(t, `[{"id":"1","p":0.5},{"id":"20","p":0.25},{"id":"-5","p":1}]`, column("id", arrow.BinaryTypes.String), column("p", arrow.PrimitiveTypes.Float64))
	for at := range len(sound) {
		content := []byte(sound)
		content[at] ^= 0x55
		if got, err := ParsePredictions(content, labels, false); err == nil && len(got.Positives)+len(got.Negatives) != 3 {
			t.Errorf("damage at byte %d gives %v", at, got)
		}
	}
}
