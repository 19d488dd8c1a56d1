package read

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
)

var labels = &Labels{ids: []int64{-5, 1, 20}, positive: []bool{false, true, false}}

func readText(t *testing.T, content string) (*Labels, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "labels")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadLabels(path)
}

func parquetLabels(t *testing.T) string {
	t.Helper()
	return parquetOf(t, `[{"code":"a","Label":true,"id":1},{"code":"b","Label":false,"id":20},{"code":"c","Label":false,"id":-5}]`,
		column("code", arrow.BinaryTypes.String), column("Label", arrow.FixedWidthTypes.Boolean), column("id", arrow.PrimitiveTypes.Int32))
}

func TestLabelFiles(t *testing.T) {
	for _, content := range []string{
		"id,label,code\n20,0,\"" + strings.Repeat("7,1,x\n", 1<<20) + "\"\n1,1,\n-5,0,\n",
		"\ufeffDev set\r\ncode;Label;ID\r\nx;1.0;001\r\n\r\ny;0e+00;2.0e+01\r\nz;FALSE;-5",
		"new_id,old_id\n1,ab_1\n20,c_0\n-5,d_0\n", parquetLabels(t),
	} {
		got, err := readText(t, content)
		if err == nil {
			got, err = DecodeLabels(got.Encode())
		}
		if err != nil || !reflect.DeepEqual(got, labels) {
			t.Errorf("%.30q gives %v, %v", content, got, err)
		}
	}
	for content, want := range map[string]string{
		"id,label\n1,0\n2,1\n1,0\n": "labels:4: the id 1 is also at", "id,label\n1,1\n2,1\n": "one class", "id,label\n1,2\n": "labels:2: the label",
		"id,code\n1,x\n": "label", "id,label\n": "no rows", parquetLabels(t)[:100]: "labels: ",
	} {
		if _, err := readText(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gives %v, want %s", content, err, want)
		}
	}
}

func TestPredictionsAsPeopleSaveThem(t *testing.T) {
	want := Predictions{Positives: []float64{0.5}, Negatives: []float64{0.25, 1}}
	for _, content := range []string{
		"001 5e-1\n20 .25\n-5 1", "\ufeff \t1\t0.5 \r\n\r\n20   0.25\r\n-5 1\r\n\r\n", "1 0.5\r20 0.25\r-5 1\r",
		"2026 run\nid, score\n1, 0.5\n20 ,0.25,\n,\nid, score\n-5,1\n", "\"id\";\"p\"\n\"1\";\"0,5\"\n20;0,25\n-5\t1,0\n", "score,ID\n0.5,1\n0.25,20\n1,-5\n",
		"\xff\xfe" + strings.Join(strings.Split("1 0.5\n20 0.25\n-5 1\n", ""), "\x00") + "\x00",
	} {
		if got, err := ParsePredictions([]byte(content), labels, false); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %v, %v", content, got, err)
		}
	}
	if got, err := ParsePredictions([]byte("1 0\n20 7\n-5 0"), labels, false); err != nil || !strings.Contains(got.Warnings[0], "line 2") {
		t.Errorf("a value past 1 gives %v, %v", got, err)
	}
}

func TestRejectionsNameTheLines(t *testing.T) {
	for content, want := range map[string]string{
		"": "missing ids (3 of 3): -5, 1, 20", "1 1\n20 0\n": "missing ids (1 of 3): -5", "1 1\n\n1 0\n-5 0": "line 3: the id 1 is repeated from line 1",
		"7 1\n": "line 1: the id 7 is not in", "1.5 1\n": `line 1: the id "1.5"`, "1 NaN\n": `line 1: the value "NaN"`, "1 1\r\n20 1e999": "line 2: the value",
		"1 1 1\n": "line 1: there are more than two", "1,0,1\n": "line 1: there are more than two", "1\n": "line 1: the value is missing",
		"1 1.0\n20 2\n-5 0": "line 2: the value 2 is not 0 or 1", "1 1\nid p\n": `line 2: the id "id"`,
	} {
		if _, err := ParsePredictions([]byte(content), labels, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", content, err, want)
		}
	}
}

func FuzzPredictions(f *testing.F) {
	f.Add([]byte("id;p\r\n1;0,5\n20 1\n-5,\"0\""))
	f.Fuzz(func(t *testing.T, content []byte) {
		if got, err := ParsePredictions(content, labels, false); err == nil && (len(got.Positives) != 1 || len(got.Negatives) != 2) {
			t.Errorf("accepted %v", got)
		}
		_, _ = DecodeLabels(append([]byte(numbersHeader), content...))
		_, _ = DecodeLabels(append([]byte(namesHeader), content...))
	})
}
