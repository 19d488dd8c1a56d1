package unidiff_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/format/unidiff"
)

var sample = fstest.MapFS{
	"f": {Data: []byte("a\nb\nc\n")}, "crlf": {Data: []byte("a\r\nb\r\n")}, "bom": {Data: []byte("\uFEFFa\n")},
	"é x": {Data: []byte("\xe9\nb\n")}, "sql": {Data: []byte("-- x\nm\nn\n")}, "twice": {Data: []byte("a\nb\na\n")},
	"p/u": {Data: []byte("a\n")}, "q/u": {Data: []byte("a\n")}, "p/only": {Data: []byte("a\n")},
	"out": {Data: []byte("../x"), Mode: fs.ModeSymlink},
}

func head(name string) string { return "--- a/" + name + "\n+++ b/" + name + "\n" }

const aToA = "@@ -1 +1 @@\n-a\n+A\n"

// shapes maps a name to a diff and a part of its outcome.
var shapes = map[string][2]string{
	"fences":           {"Fix:\n```diff\n" + head("f") + aToA + "```\n- and\n```\n" + head("p/u") + aToA + "```\n", "f=A\nb\nc\n;p/u=A\n;"},
	"list after":       {head("f") + aToA + "\n- Raised the a\n", "f=A\nb\nc\n;"},
	"mail":             {"Subject: x\n\n---\n f | 2 +-\n\ndiff --git a/f b/f\n" + head("f") + aToA + "-- \n2.39.5\n\n", "f=A\nb\nc\n;"},
	"quoted Latin-1":   {`--- "a/\303\251 x"` + "\n" + `+++ "b/\303\251 x"` + "\n@@ -1,2 +1 @@\n \xe9\n-b\n", "é x=\xe9\n;"},
	"header lookalike": {head("sql") + "@@ -1 +1 @@\n--- x\n+++ y\n@@ -3 +3 @@\n-n\n+N\n", "sql=++ y\nm\nN\n;"},
	"high counts":      {head("f") + "@@ -1,2 +1,2 @@\n-a\n+A\n" + head("p/u") + aToA, "f=A\nb\nc\n;p/u=A\n;"},
	"CRLF file":        {head("crlf") + aToA, "crlf=A\r\nb\r\n;"},
	"BOM":              {"\uFEFF" + head("bom") + aToA, "bom=\uFEFFA\n;"},
	"indentation":      {head("f") + "@@ -1,2 +1,2 @@\n   a\n-  b\n+B\n", "f=a\nB\nc\n;"},
	"out of order":     {head("f") + "@@ -3 +3 @@\n-c\n+C\n" + aToA, "f=A\nb\nC\n;"},
	"new":              {"--- /dev/null\n+++ b/n/f\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n", "n/f=x;"},
	"deleted":          {"--- a/p/u\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "p/u gone;"},
	"renamed":          {"diff --git a/f b/g\nold mode 100644\nnew mode 100755\nrename from f\nrename to g\n", "f gone;*g=a\nb\nc\n;"},
	"base name":        {head("only") + aToA, "p/only=A\n;"},
	"ambiguous name":   {head("u") + aToA, "line 1: u is ambiguous"},
	"ambiguous hunk":   {head("twice") + "@@ @@\n-a\n+A\n", "hunk 1 is ambiguous"},
	"no fuzz":          {head("f") + aToA + "@@ -2,2 +2,2 @@\n-b\n+B\n z\n", "line 6: f: hunk 2 does not match"},
	"elided lines":     {"```\n" + head("f") + aToA + "\n...\n-c\n+C\n```\n", "does not match"},
	"reversed":         {head("f") + "@@ -1 +1 @@\n-A\n+a\n", "already applied"},
	"inserted already": {head("f") + "@@ -1,2 +1,3 @@\n a\n b\n+c\n", "already applied"},
	"dots":             {head("../f") + aToA, "outside the tree"},
	"link":             {"--- /dev/null\n+++ b/out/f\n@@ -0,0 +1 @@\n+x\n", "outside the tree"},
	"binary":           {"Binary files a/f and b/f differ\n", "binary"},
	"blank":            {" \n", "changes nothing"},
	"no change":        {head("f") + "@@ -1 +1 @@\n-a\n+a\n", "changes nothing"},
}

func outcome(result unidiff.Result, err error) string {
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	for _, c := range result.Changes {
		switch {
		case c.Delete:
			fmt.Fprintf(&out, "%s gone;", c.Path)
		case c.Executable:
			fmt.Fprintf(&out, "*%s=%s;", c.Path, c.Content)
		default:
			fmt.Fprintf(&out, "%s=%s;", c.Path, c.Content)
		}
	}
	return out.String()
}

func TestShapes(t *testing.T) {
	for name, shape := range shapes {
		if got := outcome(unidiff.Apply(sample, []byte(shape[0]))); !strings.Contains(got, shape[1]) {
			t.Errorf("%s: got %q, want %q", name, got, shape[1])
		}
	}
}

func TestWriteStaysInside(t *testing.T) {
	dir := t.TempDir()
	err := unidiff.Write(dir, []unidiff.Change{{Path: "d/f", Content: []byte("x")}, {Path: "../f"}})
	if content, _ := os.ReadFile(dir + "/d/f"); err == nil || string(content) != "x" {
		t.Errorf("Write = %v, and d/f holds %q", err, content)
	}
}

func FuzzApply(f *testing.F) {
	for _, shape := range shapes {
		f.Add([]byte(shape[0]))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		result, err := unidiff.Apply(sample, text)
		if err != nil && !errors.Is(err, unidiff.ErrEmpty) && !errors.As(err, new(*unidiff.Rejection)) {
			t.Fatalf("a diff caused an I/O fault: %v", err)
		}
		parts, err := unidiff.ApplyParts(sample, text, true)
		if err != nil && !errors.Is(err, unidiff.ErrEmpty) && !errors.As(err, new(*unidiff.Rejection)) {
			t.Fatalf("a diff caused an I/O fault in a part: %v", err)
		}
		for _, c := range append(result.Changes, parts.Changes...) {
			if !fs.ValidPath(c.Path) || strings.HasPrefix(c.Path, "out/") {
				t.Fatalf("a change to %q", c.Path)
			}
		}
	})
}
