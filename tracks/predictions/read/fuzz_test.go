package read

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

func FuzzLabelsSurviveStoring(f *testing.F) {
	f.Add([]byte("id,label\n3,0\n1,1\n"))
	f.Add([]byte("Label;ID;code\r\ntrue;9223372036854775807;\"a\nb\"\r\n0.0;-5;\r\n"))
	f.Add([]byte("# id label\n007 0\n7 1\n"))
	file := filepath.Join(f.TempDir(), "labels.csv")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(file, content, 0o600); err != nil {
			t.Fatal(err)
		}
		read, err := LoadLabels(file)
		if err != nil {
			return
		}
		if !slices.IsSorted(read.ids) || len(slices.Compact(slices.Clone(read.ids)))+len(slices.Compact(slices.Clone(read.names))) != read.Len() {
			t.Errorf("the ids are %v", read.ids)
		}
		if back, err := DecodeLabels(read.Encode()); err != nil || !reflect.DeepEqual(back, read) {
			t.Errorf("%v comes back as %v, %v", read, back, err)
		}
	})
}
