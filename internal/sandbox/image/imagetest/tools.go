package imagetest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// Basics are bash, tar and the commands that small scripts use.
func Basics() []string {
	return strings.Fields(`bash tar gzip sed grep find xargs awk diff cmp patch env cat cp mv rm ln ls mkdir rmdir chmod touch head tail
		cut tr sort uniq wc tee basename dirname readlink realpath mktemp cksum true false test id uname nproc date sleep timeout`)
}

// Tools returns a layer with sh and some of the host's programs, and the libraries that they load.
// "gcc" brings all that it needs to build C with ASan. A name that starts with a slash is a file or a whole folder.
func Tools(tb testing.TB, programs ...string) []byte {
	tb.Helper()
	g := &gatherer{tb: tb, seen: map[string]bool{}, entries: []Entry{Dir("tmp"), Dir("etc"), Dir("proc"), Dir("dev")}}
	g.add("/bin/sh")
	g.program("sh")
	for _, name := range programs {
		if g.program(name); name == "gcc" {
			g.compiler()
		}
	}
	return Layer(tb, g.entries...)
}

// gatherer copies the host's files to the same paths, with the links that lead to them.
type gatherer struct {
	tb      testing.TB
	seen    map[string]bool
	entries []Entry
}

var absolutePath = regexp.MustCompile(`(?m)(?:^|[\s(])(/[^\s()]+)`)

// named adds each existing file that a command's output names.
func (g *gatherer) named(command ...string) {
	output, _ := exec.CommandContext(g.tb.Context(), command[0], command[1:]...).Output() // ldd fails for a static program
	for _, match := range absolutePath.FindAllStringSubmatch(string(output), -1) {
		if _, err := os.Stat(match[1]); err == nil {
			g.add(match[1])
		}
	}
}

func (g *gatherer) program(name string) {
	if filepath.IsAbs(name) {
		check(g.tb, filepath.WalkDir(name, func(path string, _ fs.DirEntry, err error) error {
			if _, missing := os.Stat(path); missing == nil {
				g.add(path)
			}
			return err
		}))
	} else {
		testenv.Require(g.tb, name)
		name, _ = exec.LookPath(name)
		g.add(name)
	}
	g.named("ldd", name)
}

func (g *gatherer) compiler() {
	ask := func(option string) string {
		output, err := exec.CommandContext(g.tb.Context(), "gcc", option).Output()
		check(g.tb, err)
		return strings.TrimSpace(string(output))
	}
	for _, name := range []string{"as", "ld", "ar", "nm", "addr2line", ask("-print-prog-name=cc1"), ask("-print-prog-name=collect2")} {
		g.program(name)
	}
	g.add("/usr/bin/cc")
	for name := range strings.FieldsSeq(`liblto_plugin.so crt1.o Scrt1.o crti.o crtn.o crtbegin.o crtend.o crtbeginS.o crtendS.o libgcc.a libgcc_s.so
		libgcc_s.so.1 libc.so libm.so libdl.a libpthread.a librt.a libasan.so libasan_preinit.o libubsan.so libsanitizer.spec`) {
		path := ask("-print-file-name=" + name)
		if !filepath.IsAbs(path) {
			continue
		}
		g.program(filepath.Clean(path))
		if name == "libc.so" || name == "libm.so" { // these are linker scripts
			g.named("grep", "-a", "^GROUP", path)
		}
	}
	for _, name := range []string{"libasan.so", "libubsan.so"} { // programs load them by a longer name
		versions, _ := filepath.Glob(filepath.Join(filepath.Dir(filepath.Clean(ask("-print-file-name=libc.so"))), name+".*"))
		for _, path := range versions {
			g.add(path)
		}
	}
	g.program(ask("-print-prog-name=lto-wrapper"))
	args := []string{"gcc", "-M", "-D_GNU_SOURCE", "-O1", "-x", "c", os.DevNull}
	for header := range strings.FieldsSeq(`assert ctype dirent dlfcn errno execinfo fcntl inttypes limits link malloc math poll pthread setjmp signal stdarg stdbool
		stddef stdint stdio stdlib string strings time unistd sys/mman sys/personality sys/prctl sys/resource sys/stat sys/syscall sys/types sys/wait
		printf unwind sanitizer/asan_interface sanitizer/lsan_interface`) {
		args = append(args, "-include", header+".h")
	}
	g.named(args...)
}

// add adds a path and returns its real name.
func (g *gatherer) add(path string) string {
	if path == "/" || path == "" || path == os.DevNull {
		return "/"
	}
	parent, base := filepath.Split(strings.TrimSuffix(path, "/"))
	path = filepath.Join(g.add(parent), base)
	info, err := os.Lstat(path)
	check(g.tb, err)
	isNew, entry, resolved := !g.seen[path] && path != "/", Dir(path[1:]), path
	g.seen[path] = true
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		check(g.tb, err)
		if entry = Symlink(path[1:], target); !filepath.IsAbs(target) {
			target = filepath.Dir(path) + "/" + target
		}
		resolved = g.add(target)
	case isNew && !info.IsDir():
		content, err := os.ReadFile(path)
		check(g.tb, err)
		entry = File(path[1:], string(content))
	}
	if isNew && !slices.Contains([]string{"/tmp", "/etc"}, path) {
		g.entries = append(g.entries, entry)
	}
	return resolved
}
