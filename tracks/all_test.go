package tracks

import (
	"os/exec"
	"strings"
	"testing"
)

// The linter cannot say "only your own track".
func TestNoTrackImportsAnother(t *testing.T) {
	const prefix = "github.com/scoreline/scoreline/tracks/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	trackOf := func(path string) string {
		rest, inside := strings.CutPrefix(path, prefix)
		if !inside {
			return ""
		}
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	folders := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		own := trackOf(paths[0])
		if own == "" {
			continue
		}
		folders[own] = true
		for _, imported := range paths[1:] {
			if other := trackOf(imported); other != "" && other != own {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
	for _, track := range All() {
		delete(folders, track.Spec.Name)
	}
	if len(folders) > 0 {
		t.Errorf("All lacks the tracks of the folders %v", folders)
	}
}

// The fields of all tracks are flags of one command.
func TestNoTwoTracksShareANameOrAField(t *testing.T) {
	taken := map[string]bool{}
	for _, track := range All() {
		names := []string{"the track " + track.Spec.Name}
		for _, field := range track.Uploads.Fields {
			names = append(names, "the field "+field.Name)
		}
		for _, evaluator := range track.Evaluators {
			names = append(names, "the evaluator "+evaluator.Kind)
		}
		for _, page := range track.Web.Pages {
			names = append(names, "the page "+page.File)
		}
		for _, name := range names {
			if taken[name] {
				t.Errorf("%s is declared twice", name)
			}
			taken[name] = true
		}
	}
}
