package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// overlayOrNot runs test with overlays, and as on a machine without them.
func overlayOrNot(t *testing.T, test func(*testing.T, *Sandbox)) {
	t.Run("overlay", func(t *testing.T) {
		s := confined(t)
		if err := s.tryBranch(t.TempDir()); err != nil && os.Getenv("CI") == "" {
			t.Skip("no overlays here: ", err)
		} else if err != nil {
			t.Fatal(err)
		}
		test(t, s)
	})
	t.Run("plain", func(t *testing.T) {
		s := confined(t)
		s.overlays = nil
		test(t, s)
	})
}

func everyKindOfBranch(t *testing.T, test func(*testing.T, *Sandbox)) {
	overlayOrNot(t, test)
	t.Run("unconfined", func(t *testing.T) { test(t, Unconfined()) })
}

// folderOf makes a folder whose files hold their own names.
func folderOf(t testing.TB, names ...string) string {
	dir := filepath.Join(t.TempDir(), `odd, :name\`)
	for _, name := range names {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(name+" "), 0o644))
	}
	return dir
}

func branchOf(t testing.TB, s *Sandbox, base string) *Branch {
	dir := t.TempDir()
	t.Cleanup(func() { check(t, tree.Remove(dir)) })
	b, err := s.Branch(base, dir)
	check(t, err)
	if want := s.overlays != nil; b.overlay != want || s.CopiesOnWrite(dir) != want {
		t.Fatalf("overlay is %v, want %v", b.overlay, want)
	}
	return b
}

func TestBranchKeepsChangesAndSparesItsBase(t *testing.T) {
	everyKindOfBranch(t, func(t *testing.T, s *Sandbox) {
		base := folderOf(t, "src/a", "src/b", "src/c", "src/d/e", "src/f/g", "out/o")
		old := time.Unix(1e9, 0)
		check(t, os.Chtimes(base+"/src/c", old, old))
		b := branchOf(t, s, base)
		in := func(b *Branch, text string) Exit {
			return run(t, s, script("cd /src && "+text, Limits{}, b.Mount("src", "/src"), b.Mount("src", "/same"), b.Mount("out", "/out")))
		}
		wantOutput(t, in(b, `stat -c %Y c && chmod 700 a && touch -d @5 c && echo new >a && mv b /out/b && mv d moved &&
			rm -r f && mkdir f && cat /same/a && mkdir shut && chmod 0 shut`), "1000000000\nnew\n")
		const list = "echo * */* $(ls /out) && stat -c %a a && cat a"
		wantOutput(t, in(b, "echo * */* && stat -c %a a && stat -c %Y c && cat a /out/b && echo more >>a"), "a c f moved shut moved/e\n700\n5\nnew\nsrc/b ")
		check(t, b.Visit(func(dir string) error {
			if _, err := os.Stat(dir + "/src/f/g"); err == nil || string(must(os.ReadFile(dir+"/src/moved/e"))) != "src/d/e " {
				t.Error("the host does not see what the payload saw")
			}
			return nil
		}))
		const untouched = "a b c d f d/e f/g o\n644\nsrc/a "
		wantOutput(t, in(branchOf(t, s, base), list), untouched)
		check(t, b.Reset())
		wantOutput(t, in(b, list), untouched)
		if owner := must(os.Stat(base + "/src/a")).Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
			t.Errorf("the base is left to user %d", owner)
		}
	})
}

func TestBranchTakesWritesBetweenRuns(t *testing.T) {
	everyKindOfBranch(t, func(t *testing.T, s *Sandbox) {
		base := folderOf(t, "src/a", "src/gone/b", "src/built")
		check(t, os.Chtimes(base+"/src/built", time.Time{}, time.Unix(1e9, 0)))
		b := branchOf(t, s, base)
		check(t, b.Write("src", []unidiff.Change{{Path: "a", Content: []byte("A")}, {Path: "gone/b", Delete: true}, {Path: "new/c", Executable: true}}))
		wantOutput(t, run(t, s, script("cd /b/src && [ a -nt built ] && new/c && echo * && cat a && touch a new/d", Limits{}, b.Mount(".", "/b"))), "a built new\nA")
		if got := string(must(os.ReadFile(base + "/src/a"))); got != "src/a " {
			t.Errorf("the base has %q", got)
		}
	})
}

func TestLinksLeadNobodyOutOfABranch(t *testing.T) {
	everyKindOfBranch(t, func(t *testing.T, s *Sandbox) {
		b, outside := branchOf(t, s, folderOf(t, "src/a", "out/a")), t.TempDir()
		wantOutput(t, run(t, s, script("cd /b && rm -r out && ln -s "+outside+" out && ln -s "+outside+" src/link", Limits{}, b.Mount(".", "/b"))), "")
		if b.Write("out", []unidiff.Change{{Path: "x"}}) == nil || b.Write("src", []unidiff.Change{{Path: "link/x"}}) == nil {
			t.Error("wrote through a link")
		}
		if _, err := s.Run(t.Context(), script("touch /out/x", Limits{}, b.Mount("out", "/out"))); err == nil || !strings.Contains(err.Error(), "no folder out") {
			t.Errorf("a mount of a link gives %v", err)
		}
		if left := must(os.ReadDir(outside)); len(left) > 0 {
			t.Errorf("outside: %v", left)
		}
	})
}

func TestUnderRootAFolderOfTheBaseCanBeRenamed(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("an ordinary user's overlay answers EXDEV, on which mv copies")
	}
	testenv.Require(t, "python3")
	overlayOrNot(t, func(t *testing.T, s *Sandbox) {
		b := branchOf(t, s, folderOf(t, "d/a"))
		wantOutput(t, run(t, s, script(`python3 -c 'import os; os.rename("/b/d", "/b/e")'`, Limits{}, b.Mount(".", "/b"))), "")
		wantOutput(t, run(t, s, script("cat /b/*/a", Limits{}, b.Mount(".", "/b"))), "d/a ")
	})
}

func TestRunsTakeTurnsInABranch(t *testing.T) {
	everyKindOfBranch(t, func(t *testing.T, s *Sandbox) {
		b := branchOf(t, s, folderOf(t, "a"))
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() {
				if _, err := s.Run(t.Context(), script("printf x >>/b/a", Limits{}, b.Mount(".", "/b"))); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
		wantOutput(t, run(t, s, script("cat /b/a", Limits{}, b.Mount(".", "/b"))), "a xxxx")
	})
}

func BenchmarkStartUpInABranch(b *testing.B) {
	s := confined(b)
	spec := Spec{Mounts: []Mount{branchOf(b, s, folderOf(b, "a")).Mount(".", "/b")}, Processes: []Process{{Args: []string{"touch", "/b/a"}}}}
	for b.Loop() {
		run(b, s, spec)
	}
}
