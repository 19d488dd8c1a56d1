package sandbox

import (
	_ "embed"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

//go:embed testdata/writer.c
var writerSource string

var writer = sync.OnceValue(func() string {
	path := filepath.Join(must(os.MkdirTemp(programs, "")), "writer")
	cmd := exec.Command("gcc", "-static", "-w", "-xc", "-", "-o", path, "-pthread")
	cmd.Stdin = strings.NewReader(writerSource)
	must(cmd.Output())
	return path
})

// writing is a spec that runs a shell script in /w, with the writer at /writer.
func writing(text string, mounts ...Mount) Spec {
	return script("cd /w; "+text, Limits{DiskBytes: 16 << 20, Files: 200, CPU: time.Minute}, append(mounts, Mount{Source: writer(), Target: "/writer"})...)
}

func TestWritingIsBounded(t *testing.T) {
	places := map[string]func(s *Sandbox, dir, text string) Spec{
		"folder": func(_ *Sandbox, dir, text string) Spec {
			return writing(text, Mount{Source: dir, Target: "/w", Writable: true})
		},
		"branch": func(s *Sandbox, dir, text string) Spec {
			return writing(text, must(s.Branch(dir, must(os.MkdirTemp(filepath.Dir(dir), "")))).Mount(".", "/w"))
		},
		"room": func(_ *Sandbox, dir, text string) Spec {
			spec := writing(text)
			spec.Room = Room{Source: dir, Target: "/w"}
			return spec
		},
		"tmp": func(_ *Sandbox, dir, text string) Spec {
			return writing(`cd "${TMPDIR:-/tmp}"; `+text, Mount{Source: dir, Target: "/w"})
		},
	}
	bothWays(t, func(t *testing.T, s *Sandbox) {
		for place, spec := range places {
			for text, want := range map[string]Limit{
				"/writer write 15":               "",
				"/writer write 18":               DiskLimit,
				"/writer allocate 18; sleep 600": DiskLimit,
				"/writer touch 220":              FilesLimit,
				"/writer nest 80 write 18":       DiskLimit,
				"mkdir a; (cd a; /writer write 9; chmod 0 .); /writer write 9; sleep 600": DiskLimit,
			} {
				top := t.TempDir()
				given := filepath.Join(top, "given")
				check(t, errors.Join(os.Mkdir(given, 0o755), os.WriteFile(filepath.Join(given, "data"), make([]byte, 2<<20), 0o644)))
				if e := run(t, s, spec(s, given, text)); e.Exceeded != want || e.OK() != (want == "") {
					t.Errorf("%s in a %s: %s (%s), want %q", text, place, e, e.Stderr, want)
				}
				check(t, tree.Remove(top))
			}
		}
	})
}

func TestOutputThatCannotBeCopiedIsOverALimit(t *testing.T) {
	for text, want := range map[string]Limit{"/writer nest 80": DepthLimit, "/writer hollow 18": DiskLimit} {
		if e := run(t, confined(t), writing(text, Mount{Source: t.TempDir(), Target: "/w", Writable: true})); e.Exceeded != want {
			t.Errorf("%s: %s, want %q", text, e, want)
		}
	}
}

func TestARoomIsNeitherDiskNorMemory(t *testing.T) {
	var left []byte
	spec := writing("/writer write 40 && cat a/given >made && echo more >>a/given && chmod 0 made .")
	spec.Limits = Limits{MemoryBytes: 32 << 20, DiskBytes: 48 << 20}
	spec.Room = Room{Source: folderOf(t, "a/given"), Target: "/w", Collect: func(dir string) error {
		left, _ = os.ReadFile(filepath.Join(dir, "made"))
		return nil
	}}
	s := confined(t)
	wantOutput(t, run(t, s, spec), "")
	if entries := must(os.ReadDir(spec.Room.Source)); string(left) != "a/given " || len(entries) != 1 {
		t.Errorf("collected %q, and the source holds %v", left, entries)
	}
	spec.Processes[0].Args = shell("cd /w; /writer write 4; exec /probe allocate 64")
	if e := run(t, s, spec); e.Exceeded != MemoryLimit {
		t.Errorf("%s, want the memory limit", e)
	}
}

func TestASmallDiskKeepsItsReserve(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mount("none", dir, "tmpfs", 0, "size=16m"); err != nil {
		t.Skip("needs the right to mount: ", err)
	}
	defer func() { check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) }()
	_, err := confined(t).Run(t.Context(), writing("/writer write 10; sleep 600", Mount{Source: dir, Target: "/w", Writable: true}))
	if !errors.Is(err, errDiskLow) {
		t.Errorf("%v, want a fault of ours", err)
	}
}

func TestShellsEndWhenTheirFoldersAreFull(t *testing.T) {
	spec := writing("read line; /writer write 18; sleep 600")
	spec.Room = Room{Source: t.TempDir(), Target: "/w"}
	sh := must(confined(t).Shells(t.Context(), spec))
	pty := must(sh.Start())
	defer pty.Close()
	must(io.WriteString(pty, "\n"))
	<-sh.Done()
	if err := sh.Close(); !errors.Is(err, ErrFull) {
		t.Errorf("%v, want ErrFull", err)
	}
}

func TestSystemCallsAreFiltered(t *testing.T) {
	const calls = "unshare EPERM\nclone3 ENOSYS\nio_uring EPERM\nthread ok\nsocket ok\nfixed addresses ok\nother personality EPERM\n"
	s := confined(t)
	wantOutput(t, run(t, s, writing("/writer calls", Mount{Source: t.TempDir(), Target: "/w", Writable: true})), calls+"fallocate EOPNOTSUPP\n")
	wantOutput(t, run(t, s, writing("cd /tmp; /writer calls")), calls+"fallocate ok\n")
}
