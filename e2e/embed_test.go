package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAProgramInAnotherModuleScoresALab(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	policy, class := smallLab(t)
	clone, err := filepath.Abs("..")
	check(t, err)
	write(t, dir, "main.go", read(t, clone, "examples/embed/main.go"))
	// With the clone's own requirements, the build needs nothing that is not at hand.
	const module = "github.com/scoreline/scoreline"
	write(t, dir, "go.mod", strings.Replace(read(t, clone, "go.mod"), module, "example.org/faculty", 1)+
		"\nrequire "+module+" v0.0.0\n\nreplace "+module+" => \""+clone+"\"\n")
	write(t, dir, "go.sum", read(t, clone, "go.sum"))
	cmd := exec.CommandContext(t.Context(), "go", "run", ".", policy, class)
	cmd.Dir, cmd.Env = dir, s.env
	got := finish(t, cmd)
	wantEqual(t, "the output, after "+got.stderr, got.stdout, "ann: 100%\nbob: 50%\n")
	wantText(t, got.stderr, "jobs done")
	wantRows(t, s.rows("leaderboard", "double", "--data", filepath.Join(dir, ".scoreline")), []row{{"entrant": "ann"}, {"entrant": "bob"}})
}
