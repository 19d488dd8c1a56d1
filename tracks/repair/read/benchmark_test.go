package read

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/rules"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestRealMetadata(t *testing.T) {
	for name, want := range map[string]struct {
		bugs    int
		task    string
		failing int
	}{
		"education-c": {100, "Lab-10/3237-303406", 7}, "functional-c": {25, "cpython/bug-1", 1},
		"itsp-2023": {661, "Lab-10/3237/1", 1}, "manybugs-first": {9, "libtiff/3edb9cd", 2},
	} {
		text, err := os.ReadFile("../../../../shared/data/cerberus/" + name + ".meta-data.json")
		if err != nil {
			t.Skipf("this test needs a sample: %v", err)
		}
		b := must(Read(folder(t, map[string]string{metadataFile: string(text)}), Options{}))
		first := b.picked[0]
		failing := must(first.list("failing_test_identifiers", "failing_test"))
		if len(b.picked) != want.bugs || b.Problems.Count > 0 || first.task != want.task || len(failing) != want.failing || len(first.sources()) != 1 {
			t.Errorf("%s: %d bugs%s, the first %s with %v in %v", name, len(b.picked), b.Problems, first.task, failing, first.sources())
		}
	}
}

func TestPacksOnlyTheBugAndFindsPrivateFiles(t *testing.T) {
	files := map[string]string{
		metadataFile:    `[{"subject":"s","bug_id":"006","failing_test":[1],"passing_test":"1, 2","pvt_test_script":"final"}]`,
		"s/006/final":   "run answers/* src/lib",
		"s/006/test.sh": "", "s/006/answers/1": "", "s/006/src/private/api.h": "", "base/test/in.private_1.txt": "", "base/test/in.1.txt": "",
	}
	blobs := must(blob.Open(t.Context(), t.TempDir(), ""))
	pack := func() event.Bug {
		return must(must(Read(folder(t, files), Options{})).Pack(t.Context(), blobs))[0].Bug
	}
	bug := pack()
	if got := fmt.Sprint(bug.Program.Private, bug.Tests.Failing, bug.Tests.Passing); got != "[answers base/test/in.private_1.txt final] [1] [2]" {
		t.Errorf("private files and tests: %s %s", got, bug.Problem)
	}
	files["s/006/cpr/instrument.sh"], files["s/006/patches/cpr/1.diff"] = "", ""
	if pack().Program.Files != bug.Program.Files {
		t.Error("a tool's files change the packed bug")
	}
}

const twins = `[{"id":1,"subject":"s","bug_id":"1","source_file":"a.c"},{"id":2,"subject":"s","bug_id":"1","source_file":"b.c","instance_id":"x"}]`

func TestPatchesOfBugsThatShareAName(t *testing.T) {
	b := must(Read(folder(t, map[string]string{metadataFile: twins}), Options{}))
	p := must(b.ReadPatches(folder(t, map[string]string{"t/s/1/2/p10": "", "t/s/1/2/p9": "", "t/s/1/named": "--- a.c", "t/s/1/vague": ""})))
	second := p.byTool["t"]["s/1/2"]
	if len(p.byTool["t"]["s/1/1"]) != 1 || len(second) != 2 || second[0].name != "p9" || !strings.Contains(p.Problems.String(), "vague: 2 bugs share") {
		t.Errorf("got %v%s", p.byTool, p.Problems)
	}
}

func TestEveryFormOfPredictions(t *testing.T) {
	b := must(Read(folder(t, map[string]string{metadataFile: twins}), Options{}))
	const good, bad = `{"instance_id":"x","model_name_or_path":"m","model_patch":null}`, `{"instance_id":"y","model_patch":""}`
	for _, text := range []string{
		"\ufeff" + good + "\r\n" + bad + "\r\n", "[" + good + ",\n" + bad + "]",
		`{"x":{"model_name_or_path":"m","model_patch":""},` + "\n" + `"y":{"model_patch":""}}`,
	} {
		p := must(b.ReadPatches(filepath.Join(folder(t, map[string]string{"p.json": text}), "p.json")))
		if len(p.byTool["m"]["s/1/2"]) != 1 || !strings.Contains(p.Problems.String(), `p.json:2: the benchmark has no bug "y"`) {
			t.Errorf("%s: got %v%s", text, p.byTool, p.Problems)
		}
	}
}

func TestFoldersAndHandInsUndoNothing(t *testing.T) {
	ctx := t.Context()
	contest, blobs := must(publish.Open(ctx, stagetest.NewLog(t), grading.Registry{rules.Spec()}, "c", event.Track)), must(blob.Open(ctx, t.TempDir(), ""))
	b := must(Read(folder(t, map[string]string{metadataFile: `[{"subject":"s","bug_id":"1"}]`}), Options{}))
	if err := b.PublishTasks(ctx, contest, []Task{{ID: "s/1"}}, 4); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ action, files, want string }{
		{"score", "a.diff=1", "a.diff=1"},
		{"submit", "a.diff=2", "a.diff=1 a-2.diff=2"},
		{"submit", "a.diff=2", "a.diff=1 a-2.diff=2"},
		{"score", "a.diff=1", "a.diff=1 a-2.diff=2"},
		{"replace", "a.diff=3", "a.diff=3 a-2.diff=2"},
		{"score", "a.diff=1", "a.diff=3 a-2.diff=2"},
		{"score", "a.diff=4 b.diff=5", "a.diff=3 a-2.diff=2 a-3.diff=4 b.diff=5"},
		{"score", "b.diff=6", "a.diff=3 a-2.diff=2 b.diff=6"},
		{"submit", "c.diff=7", "a.diff=3 a-2.diff=2 b.diff=6 c.diff=7"},
	} {
		files := map[string]string{}
		for file := range strings.FieldsSeq(step.files) {
			name, text, _ := strings.Cut(file, "=")
			if files["tool/s/1/"+name] = text; step.action != "score" {
				must(Submit(ctx, contest, blobs, HandIn{Task: "s/1", Tool: "tool", Name: name, Content: []byte(text), Replace: step.action == "replace"}))
			}
		}
		if step.action == "score" {
			must(must(b.ReadPatches(folder(t, files))).Publish(ctx, contest, blobs))
		}
		var got []string
		for _, patch := range must(publish.Value[event.Patches](contest, patchesSlot("s/1", "tool"))).Files {
			got = append(got, patch.Name+"="+string(must(blobs.Bytes(ctx, patch.Blob))))
		}
		if !slices.Equal(got, strings.Fields(step.want)) {
			t.Fatalf("after %v: %v", step, got)
		}
	}
	for tool, left := range map[string]int{"tool": 0, "rival": 4} {
		terms := must(Terms(ctx, upload.Target{Contest: contest}, upload.Enquiry{Entrant: tool}))
		if len(terms) != 1 || *terms[0].Quota != (upload.Quota{Limit: 4, Left: left}) || len(terms[0].Replaceable) != 4-left {
			t.Errorf("the terms of %s are %+v", tool, terms)
		}
	}
	for _, h := range []HandIn{{Task: "s/2", Tool: "tool", Name: "a"}, {Task: "s/1", Tool: "tool", Name: "fifth"}} {
		if _, err := Submit(ctx, contest, blobs, h); !errors.As(err, new(publish.RefusedError)) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}

func TestAContestKeepsItsBugs(t *testing.T) {
	dir := folder(t, map[string]string{metadataFile: `[{"subject":"a","bug_id":"1"},{"subject":"a","bug_id":"2"},{"subject":"b","bug_id":"1"}]`})
	one := []string{"a/1"}
	for _, c := range []struct {
		held event.Scope
		bugs []string
		want int
	}{
		{event.Scope{}, nil, 3},
		{event.Scope{Tasks: one, All: true}, nil, 3},
		{event.Scope{Tasks: one, Bugs: []string{"a", "gone"}}, nil, 2},
		{event.Scope{Tasks: one}, nil, 1},
		{event.Scope{Tasks: one}, []string{"a"}, 2},
		{event.Scope{Tasks: one}, []string{"all"}, 3},
	} {
		b := must(Read(dir, Options{Bugs: c.bugs}))
		if must(b.Resume(c.held)); len(b.picked) != c.want {
			t.Errorf("%+v: picked %d", c, len(b.picked))
		}
	}
}

func FuzzReaders(f *testing.F) {
	f.Add([]byte(twins))
	f.Add([]byte(`{"x":{"model_patch":""}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		b := &Benchmark{}
		_ = b.parseMetadata("m", text)
		for _, e := range b.entries {
			if !filepath.IsLocal(e.folder()) {
				t.Errorf("%q lies outside the benchmark", e.folder())
			}
		}
		records, _ := splitRecords(text)
		if !slices.IsSortedFunc(records, func(a, b record) int { return a.line - b.line }) {
			t.Errorf("lines out of order: %v", records)
		}
	})
}
