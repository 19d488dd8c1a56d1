package read

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

var recipe = event.Recipe{Programs: []string{"main.c"}, Languages: []event.Language{{Extensions: []string{".c"}, Headers: []string{".h"}}}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zipOf(files map[string]string) string {
	var content bytes.Buffer
	w := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(must(w.CreateHeader(&zip.FileHeader{Name: name})).Write([]byte(files[name])))
	}
	must(0, w.Close())
	return content.String()
}

func write(dir, name, content string) string {
	file := filepath.Join(dir, name)
	must(0, os.MkdirAll(filepath.Dir(file+map[bool]string{true: "/"}[strings.HasSuffix(name, "/")]), 0o755))
	if !strings.HasSuffix(name, "/") {
		must(0, os.WriteFile(file, []byte(content), 0o644))
	}
	return file
}

// contents gives each student's files, or problem.
func contents(t *testing.T, location string) map[string]string {
	t.Helper()
	class, blobs := must(OpenClass(location, recipe)), must(blob.Open(t.Context(), t.TempDir(), ""))
	got := map[string]string{}
	for student, s := range class.students {
		handIn := must(s.pack(t.Context(), blobs, recipe))
		got[student] = handIn.Problem
		for _, file := range handIn.Files {
			got[student] += file.Path + " "
		}
	}
	must(0, class.Close())
	return got
}

func TestEveryStudentIsAccountedForInAFolderOrAZip(t *testing.T) {
	files := map[string]string{
		"nested/lab/src/main.c": "x", "nested/docs/a.txt": "", "nested/__MACOSX/._main.c": "x", "nested/.git/x.c": "x",
		"__MACOSX/nested/._a.c": "x", ".DS_Store": "", "README.txt": "", "empty/": "", "essay.pdf": "x", "lone.c": "x", "blank/main.c": " \n",
		"Jose\u0301/main.c": "x", "broken.zip": "PK junk", "twice/main.c": "x", "twice.zip": zipOf(map[string]string{"b.c": "x"}),
		"moodle/up.ZIP": zipOf(map[string]string{`dir\main.c`: "x", "caf\x82.h": "", "../../evil.c": "x", "a": "", "a/b": ""}),
		"many.zip": zipOf(maps.Collect(func(yield func(string, string) bool) {
			for i := range maxFiles + 1 {
				yield(fmt.Sprint(i, ".c"), "")
			}
		})),
	}
	want := map[string]string{
		"nested": "docs/a.txt lab/src/main.c ", "empty": "it is empty", "essay": "it has no source file (.c), only essay.pdf",
		"lone": "main.c ", "blank": "main.c is empty", "José": "main.c ", "broken": "could not read broken.zip: zip: not a valid zip file",
		"twice": "main.c ", "twice.zip": "b.c ", "moodle": "a/b café.h dir/main.c ", "many": errTooLarge.Error(),
	}
	dir, wrapped := t.TempDir(), map[string]string{}
	for name, content := range files {
		write(dir, "class/"+name, content)
		wrapped["export/"+name] = content
	}
	for _, location := range []string{filepath.Join(dir, "class"), write(dir, "a.zip", zipOf(files)), write(dir, "b.zip", zipOf(wrapped))} {
		if got := contents(t, location); !maps.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", location, got, want)
		}
	}
}

func TestAClassOfOneIsNotUnwrappedAndLinksAreNotFollowed(t *testing.T) {
	dir := t.TempDir()
	write(dir, "ann/src/main.c", "x")
	write(dir, "ann/include/a.h", "")
	must(0, os.Symlink(write(t.TempDir(), "answers.c", ""), filepath.Join(dir, "ann/stolen.c")))
	if got := contents(t, dir); !maps.Equal(got, map[string]string{"ann": "include/a.h src/main.c "}) {
		t.Errorf("got %q", got)
	}
}

func TestRosterAndTimesAsPeopleSaveThem(t *testing.T) {
	dir := t.TempDir()
	roster := must(LoadRoster(write(dir, "r.csv", "\ufeffClass list\r\nStudent ID;First Name;Last name;Folder\r\n\r\n7;Zoë;Ng;zng.zip\r\n8;;;\r\n```\r\n")))
	if want := map[string]event.Student{"7": {Name: "Zoë Ng", SortableName: "Ng, Zoë", Folders: []string{"zng"}}, "8": {}}; !reflect.DeepEqual(roster.Students, want) {
		t.Errorf("roster = %v", roster)
	}
	zone := time.FixedZone("", 3600)
	times := must(LoadTimes(write(dir, "t.csv", "student\tSubmitted At\textension\na\t1970-01-02 01:00\t\na\t1970-01-01T05:00Z\t\nb\t\t1 Jan 1970\n"), "lab", zone))
	if !slices.Equal(times.HandedIn["a"], []int64{24 * 3600_000, 5 * 3600_000}) || times.Extensions["b"] != 23*3600_000-1 {
		t.Errorf("times = %v", times)
	}
	for content, want := range map[string]string{"id,time\na,03/04/2026\n": "bad.csv:2", "id,what\na,b\n": "no times", "x,y\n1,2\n": "needs a header"} {
		if _, err := LoadTimes(write(dir, "bad.csv", content), "lab", zone); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", content, err, want)
		}
	}
	if _, err := LoadRoster(write(dir, "bad.csv", "id,folder\n1,a\n2,A\n")); err == nil || !strings.Contains(err.Error(), "bad.csv:3") {
		t.Errorf("a folder with two owners gives %v", err)
	}
}

func TestATableInAnotherEncodingIsReadOrRefused(t *testing.T) {
	const table = "id,name\n1,Ann\n2,Zoë\n"
	dir := t.TempDir()
	wide := must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(table))
	if name := must(LoadRoster(write(dir, "r.csv", wide))).Students["2"].Name; name != "Zoë" {
		t.Errorf("UTF-16 gives %q", name)
	}
	narrow := must(charmap.Windows1252.NewEncoder().String(table))
	for _, content := range []string{narrow, "\ufeff" + narrow} {
		if _, err := LoadRoster(write(dir, "r.csv", content)); err == nil || !strings.Contains(err.Error(), "r.csv:3: the encoding is not UTF-8") {
			t.Errorf("%q gives %v", content, err)
		}
	}
}

func TestWorkThatCannotBeReadHereRefusesTheClass(t *testing.T) {
	dir := t.TempDir()
	write(dir, "class/ann/main.c", "x")
	must(0, os.Symlink("unmounted", filepath.Join(dir, "class/bob")))
	whole := zipOf(map[string]string{"ann/main.c": "x", "bob/main.c": "damaged", "bob/other.c": "x"})
	for _, location := range []string{filepath.Join(dir, "class"), write(dir, "a.zip", strings.Replace(whole, "damaged", "DAMAGED", 1))} {
		class := must(OpenClass(location, recipe))
		_, err := class.Store(t.Context(), must(blob.Open(t.Context(), t.TempDir(), "")))
		if must(0, class.Close()); err == nil || !strings.Contains(err.Error(), "\n  bob: ") {
			t.Errorf("%s gives %v", location, err)
		}
	}
}
