package replay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// project is a recorded build of some files by their build.sh.
type project struct {
	*testing.T
	Build
	work  *evaluator.Work
	files map[string]string
}

func withProject(t *testing.T, files map[string]string, test func(*project)) {
	t.Helper()
	testenv.Require(t, "bwrap", "gcc", "make")
	box, sources := must(sandbox.New(t.Context())), t.TempDir()
	for name, text := range files {
		name = filepath.Join(sources, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644), os.Chtimes(name, time.Time{}, time.Unix(1e9, 0))); err != nil {
			t.Fatal(err)
		}
	}
	run := func(ctx context.Context, work *evaluator.Work) (evaluator.Outcome, error) {
		p := &project{T: t, work: work, files: files}
		p.Build = Build{Dir: must(work.Scratch()), Sources: "/src", Products: []string{"/out"}, Clean: func(changes []unidiff.Change) (sandbox.Spec, error) {
			src, out := must(work.Branch(sources)), must(work.Scratch())
			return sandbox.Spec{
				Mounts:    []sandbox.Mount{src.Mount(".", "/src"), {Source: out, Target: "/out", Writable: true}},
				Processes: []sandbox.Process{{Args: []string{"sh", "-e", "build.sh"}, Dir: "/src", MergeOutput: true}},
				Limits:    sandbox.Limits{CPU: time.Minute}, Reset: func() error { return errors.Join(src.Reset(), emptyFolder(out), src.Write(".", changes)) },
			}, src.Write(".", changes)
		}}
		p.Spec = must(p.Clean(nil))
		if exit := must(Record(ctx, work, p.Dir, "gcc", p.Spec)).Exits[0]; !exit.OK() {
			return evaluator.Outcome{}, evaluator.Lasting(fmt.Errorf("%s: %s", exit, exit.Stdout))
		}
		test(p)
		return evaluator.Outcome{Passed: true}, nil
	}
	pool := evaluator.NewPool(evaluator.Config{
		Evaluators: []evaluator.Evaluator{{Kind: "test", Run: run}}, Workers: 1, Dir: t.TempDir(), Logger: zap.NewNop(),
		Sandbox: func() (*sandbox.Sandbox, error) { return box, nil },
	})
	if verdict := must(pool.Evaluate(t.Context(), schemas.Job{Kind: "test"})); verdict.Error != "" {
		t.Fatal(verdict.Error)
	}
}

func (p *project) edit(name, old, replacement string) unidiff.Change {
	return unidiff.Change{Path: name, Content: []byte(strings.Replace(p.files[name], old, replacement, 1))}
}

// contents has the mode and bytes of every file in the mounts.
func contents(mounts []sandbox.Mount) map[string]string {
	files := map[string]string{}
	for _, m := range mounts {
		must(0, m.Visit(func(dir string) error {
			return filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
				if err == nil && d.Type().IsRegular() {
					files[m.Target+name[len(dir):]] = fmt.Sprint(must(d.Info()).Mode(), string(must(os.ReadFile(name))))
				} else if err == nil {
					files[m.Target+name[len(dir):]] = d.Type().String()
				}
				return err
			})
		}))
	}
	return files
}

// update returns how many commands were replayed, or the refusal. A tree must be just what a clean build leaves.
func (p *project) update(changes ...unidiff.Change) string {
	p.Helper()
	fast, err := p.Update(p.Context(), p.work, changes)
	if errors.Is(err, ErrCannot) {
		return err.Error()
	}
	spec := must(p.Clean(changes))
	if exit := must(p.work.Run(p.Context(), spec)).Exits[0]; err != nil || !exit.OK() {
		p.Errorf("the replay gives %v, and a clean build %s: %s", err, exit, exit.Stdout)
		return ""
	}
	exported := must(p.work.Scratch())
	must(0, fast.Export("/out", exported))
	want := contents(spec.Mounts)
	got := contents([]sandbox.Mount{fast.Mounts[0], {Source: exported, Target: "/out"}})
	for _, name := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got))) {
		if got[name] != want[name] {
			p.Errorf("%s is not as a clean build leaves it, after %s", name, changes[0].Content)
		}
	}
	return fmt.Sprint(fast.Commands, " commands")
}

func (p *project) want(phrase string, changes ...unidiff.Change) {
	p.Helper()
	if got := p.update(changes...); !strings.Contains(got, phrase) {
		p.Errorf("%s: got %q, want %q", changes[0].Path, got, phrase)
	}
}

// library is built with a generator, renames, copies, links, an archive, a second flavour under the same names, and much tidying.
var library = map[string]string{
	"build.sh": `grep -o '[0-9]*' version.h | sed 's/^/#define VERSION /' >config.h
make -j2 lib.a
ar t lib.a | sort >members
mkdir parts
(cd parts && ar x ../lib.a)
ar rc /tmp/first.a parts/*.o
rm -r parts
rm *.o lib.a
make lib.a FLAVOUR=-DSECOND
mkdir stage
gcc -c main.c -o stage/main.o
mv stage staged
ln staged/main.o linked.o
gcc linked.o /tmp/first.a -o first
ln -s lib.a liblink.a
gcc staged/main.o -L. -llink -o second
mv first /out/
cp second /out/
chmod 700 /out/second
rm -r staged config.h
echo '#define LATE 1' >late.h
`,
	"Makefile": `FLAGS = -DSCALE=1
lib.a: a.o b.o c.o
	ar rc $@ $^ && ranlib $@
%.o: %.c
	gcc $(FLAGS) $(FLAVOUR) -MD -MF $*.tmp -c $< -o $@.new && mv $@.new $@ && mv $*.tmp $*.d
b.o: table.h
table.h: generator.c
	gcc $< -o generator && ./generator >$@
shipped.h: c.c
	echo "#define SHIPPED $$(wc -c <c.c)" >$@
a.o: shipped.h
-include *.d
`,
	"version.h":   "#define RELEASE 1\n",
	"shipped.h":   "#define SHIPPED 1\n",
	"common.h":    "#define COMMON 1\n#ifdef SECOND\n#define FLAVOUR 2\n#else\n#define FLAVOUR 3\n#endif\n",
	"b.h":         "#define B 1\n",
	"spare.h":     "#define SPARE 1\n",
	"generator.c": "int puts(const char *);\nint main(void) { puts(\"#define TABLE 1\"); }\n",
	"a.c":         "#include \"common.h\"\n#include \"config.h\"\n#include \"shipped.h\"\nint a(void) { return 1 + COMMON * FLAVOUR * SCALE + VERSION + SHIPPED; }\n",
	"b.c":         "#include \"common.h\"\n#include \"b.h\"\n#include \"table.h\"\nint b(void) { return 1 + B + COMMON + TABLE; }\n",
	"c.c":         "int c(void) { return 1; }\n",
	"main.c":      "int a(void), b(void), c(void);\nint main(void) { return 1 + a() + b() + c(); }\n",
}

func TestAReplayLeavesWhatACleanBuildDoes(t *testing.T) {
	withProject(t, library, func(p *project) {
		p.want("5 commands", p.edit("main.c", "1", "2"))
		p.want(" commands", p.edit("common.h", "1", "2"))
		p.want(" commands", p.edit("main.c", "int a", "#include \"spare.h\"\nint spare = SPARE;\nint a"))
		for phrase, change := range map[string]unidiff.Change{
			"a program other than a compiler reads Makefile":  p.edit("Makefile", "1", "2"),
			"a program other than a compiler reads version.h": p.edit("version.h", "1", "2"),
			"it changes a built file":                         p.edit("generator.c", "1", "2"),
			"make may remake another source from c.c":         p.edit("c.c", "1", "2"),
			"a recorded command fails":                        p.edit("a.c", "1", "nonsense"),
			"new.h is new":                                    {Path: "new.h"},
			"it deletes b.h":                                  {Path: "b.h", Delete: true},
			"it changes the mode":                             {Path: "b.h", Executable: true},
			"strays from its recording, at /src/late.h":       p.edit("main.c", "int a", "#include \"late.h\"\nint a"),
			"strays from its recording, at /src/config.h":     p.edit("main.c", "int a", "#if __has_include(\"config.h\")\nint x;\n#endif\nint a"),
			"at something that is no file":                    p.edit("main.c", "int a", "#include \"/proc/self/cwd/late.h\"\nint a"),
			"strays from its recording, at " + runDir:         p.edit("main.c", "int a", "#if __has_include(\""+runDir+"/script\")\n#endif\nint a"),
		} {
			p.want(phrase, change)
		}

		random, replayed := rand.New(rand.NewPCG(1, 8)), 0
		names := slices.Concat(slices.Sorted(maps.Keys(library)), slices.Repeat([]string{"a.c", "b.c", "b.h", "common.h", "main.c"}, 3))
		for range 16 {
			changes := map[string]unidiff.Change{}
			for range 1 + random.IntN(3) {
				name, number := names[random.IntN(len(names))], fmt.Sprint(2+random.IntN(1000))
				edits := [][2]string{
					{"1", number}, {"1", number}, {"1", number}, {"1", "missing" + number}, {"\n", "\n\n"},
					{"\n", "\n#include \"" + []string{"spare.h", "b.h", "late.h", "config.h", "table.h"}[random.IntN(5)] + "\"\n"},
				}
				edit := edits[random.IntN(len(edits))]
				changes[name] = p.edit(name, edit[0], edit[1])
			}
			if strings.HasSuffix(p.update(slices.Collect(maps.Values(changes))...), " commands") {
				replayed++
			}
		}
		if replayed < 3 {
			p.Errorf("only %d random edits were replayed", replayed)
		}
	})
}

func TestABuildThatCannotBeRepeatedIsNeverReplayed(t *testing.T) {
	for phrase, script := range map[string]string{
		"/out/main differed from a clean build's": "gcc -DSTAMP=$(date +1%N) main.c -o main; cp main /out",
		"no separate compile and link commands":   "gcc -DSTAMP=1 main.c -o /out/main",
		"removes its makefile":                    "printf 'all:\n\tgcc -DSTAMP=1 main.c -o main' >Makefile; make; rm Makefile; cp main /out",
		"a program other than a compiler reads":   "gcc -E main.c | gcc -DSTAMP=1 -x c - -o /out/main; gcc -c other.c; gcc other.o",
		"does not work under a tracer":            "gcc -fsanitize=leak other.c -o other; ./other; gcc -DSTAMP=1 main.c -o /out/main",
	} {
		files := map[string]string{"build.sh": script, "main.c": "int main(void) { return 1 + STAMP; }\n", "other.c": "int main(void) {}\n"}
		withProject(t, files, func(p *project) { p.want(phrase, p.edit("main.c", "1", "2")) })
	}
}

func TestWhatNoProductTakesMustStillBuild(t *testing.T) {
	testenv.Require(t, "clang")
	files := map[string]string{
		"build.sh": `clang -O1 -c lib.c -fPIC -DPIC -o shared.o
clang -O1 -c lib.c -o static.o
clang -shared shared.o -Wl,--no-undefined -o lib.so
clang main.c static.o -o /out/main`,
		"lib.c":  "static int twice(int n) { return n + n; }\nint f(void) { return twice(1); }\n",
		"main.c": "int f(void);\nint g(void) { return 0; }\nint main(void) { return f(); }\n",
	}
	withProject(t, files, func(p *project) {
		p.OnlyProducts = true
		p.want("a recorded command fails", p.edit("lib.c", "return twice(1)", "int g(void); return g()"))
		p.want("a recorded command fails", p.edit("lib.c", "\n", "\n#ifdef PIC\n#error\n#endif\n"))
		p.want("4 commands", p.edit("lib.c", "twice(1)", "twice(\n#ifdef PIC\n1 +\n#endif\n2)"))

		changes := []unidiff.Change{p.edit("lib.c", "1", "2")}
		spec := must(p.Clean(changes))
		must(p.work.Run(p.Context(), spec))
		got, want := contents(must(p.Update(p.Context(), p.work, changes)).Mounts), contents(spec.Mounts)
		if got["/out/main"] != want["/out/main"] || got["/src/shared.o"] == want["/src/shared.o"] {
			p.Error("want the same product, and a spare object that was not optimised")
		}
	})
}
