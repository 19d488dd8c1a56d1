package javapatch

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/tree"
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

const (
	libPath = "src/p/Lib.java"
	lib     = `package p;
public class Lib {
    public static final long LIMIT = 4;
    public static int twice(int n) { return n + 2; }
    static Object task() { return new Object() {}; }
    public static class Part { int size() { return 1; } }
}`
	app         = `package p; public class App { public static void main(String[] a) { System.out.print(Lib.twice(3) + Lib.LIMIT); } }`
	compileAll  = `javac -J-XX:TieredStopAtLevel=1 -g -d /out/classes src/p/*.java; `
	packClasses = `cd /out/classes; zip -qr ../lib.jar .; cd ..; zip -q0 app.war lib.jar`
)

// project is a source folder and its build script, within a job.
type project struct {
	ctx            context.Context
	work           *evaluator.Work
	source, script string
}

func inJob(t *testing.T, script string, use func(project)) {
	t.Helper()
	testenv.Require(t, "bwrap", "javac", "zip")
	box, source := must(sandbox.New(t.Context())), t.TempDir()
	must(0, unidiff.Write(source, []unidiff.Change{{Path: libPath, Content: []byte(lib)}, {Path: "src/p/App.java", Content: []byte(app)}}))
	pool := evaluator.NewPool(evaluator.Config{
		Evaluators: []evaluator.Evaluator{{Kind: "java", Run: func(ctx context.Context, work *evaluator.Work) (evaluator.Outcome, error) {
			use(project{ctx, work, source, script})
			return evaluator.Outcome{Passed: true}, nil
		}}},
		Workers: 1, Dir: t.TempDir(), Blobs: must(blob.Open(t.Context(), t.TempDir(), "")), Logger: zap.NewNop(),
		Sandbox: func() (*sandbox.Sandbox, error) { return box, nil },
	})
	if verdict := must(pool.Evaluate(t.Context(), schemas.Job{Kind: "java", Spec: []byte("{}")})); verdict.Error != "" {
		t.Fatal(verdict.Error)
	}
}

func (p project) build(w Watch) (out string, exit sandbox.Exit) {
	out, branch := must(p.work.Scratch()), must(p.work.Branch(p.source))
	must(0, branch.Write(".", w.Changes))
	mounts := []sandbox.Mount{branch.Mount(".", "/src"), {Source: out, Target: "/out", Writable: true}}
	spec := sandbox.Spec{Mounts: mounts, Limits: compileLimits, Processes: []sandbox.Process{{Args: []string{"bash", "-ec", p.script}, Dir: "/src", MergeOutput: true}}}
	if w.prefix != nil {
		spec = w.Over(spec)
	}
	return out, must(p.work.Run(p.ctx, spec)).Exits[0]
}

func (p project) learn() (*Recipe, string) {
	out, exit := p.build(Watch{})
	if !exit.OK() {
		panic(string(exit.Stdout))
	}
	return must(Learn(p.ctx, p.work, Build{Key: p.script, Source: p.source, SourceAt: "/src", Products: out, Repeat: func(w Watch) (bool, error) {
		_, exit := p.build(w)
		return exit.OK(), nil
	}})), out
}

func allClasses(dir string) map[string]string {
	found := map[string]string{}
	for _, holder := range must(filesIn(dir, func(string) bool { return true })) {
		must(0, eachClass(holder, func() ([]byte, error) { return os.ReadFile(filepath.Join(dir, holder)) }, 0, func(name string, read func() ([]byte, error)) error {
			found[holder+" "+name] = string(must(read()))
			return nil
		}))
	}
	return found
}

func edit(oldNew ...string) []unidiff.Change {
	return []unidiff.Change{{Path: libPath, Content: []byte(strings.NewReplacer(oldNew...).Replace(lib))}}
}

func TestAPatchGivesTheCleanBuildsClassesOrIsLeftToIt(t *testing.T) {
	inJob(t, compileAll+packClasses, func(p project) {
		r, unpatched := p.learn()
		for name, changes := range map[string][]unidiff.Change{
			"a class more":                    edit("return n + 2;", "return new Object() { int f() { return 2 * n; } }.f();", "return 1;", "return 2;"),
			"a class less, and private parts": edit("new Object() {}; }", "help(); } private static Object help() { return spare; } private static Object spare;"),
		} {
			products, ok, err := r.Patch(p.ctx, changes)
			if !ok || err != nil {
				t.Errorf("%s is left to the clean build: %v %s", name, err, r.Refusal)
				continue
			}
			fast := filepath.Join(must(p.work.Scratch()), "out")
			must(0, tree.Copy(unpatched, fast))
			must(0, unidiff.Write(fast, products))
			clean, _ := p.build(Watch{Changes: changes})
			if got, want := allClasses(fast), allClasses(clean); !maps.Equal(got, want) {
				t.Errorf("%s gives other classes than a clean build: %q and %q", name, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
			}
		}
		for name, changes := range map[string][]unidiff.Change{
			"an inlined constant":      edit("= 4", "= 5"),
			"a signature":              edit("int twice(int n)", "long twice(long n)"),
			"a hidden nested class":    edit("public static class", "private static class"),
			"an error":                 edit("n + 2", "nonsense"),
			"a new source":             {{Path: "src/p/New.java", Content: []byte("package p; class New {}")}},
			"a build file or resource": append(edit("n + 2", "2 * n"), unidiff.Change{Path: "pom.xml"}),
		} {
			if _, ok, err := r.Patch(p.ctx, changes); ok || err != nil {
				t.Errorf("%s is not left to the clean build: %v", name, err)
			}
		}
	})
}

func TestABuildThatDoesMoreThanCompileIsNotTrusted(t *testing.T) {
	const processor = `mkdir /tmp/a; echo '@javax.annotation.processing.SupportedAnnotationTypes("*") public class A extends javax.annotation.processing.AbstractProcessor {
		public boolean process(java.util.Set s, javax.annotation.processing.RoundEnvironment e) { return false; } }' >/tmp/a/A.java
		/usr/bin/javac -J-XX:TieredStopAtLevel=1 /tmp/a/A.java; `
	for script, want := range map[string]string{
		compileAll + "java -cp /out/classes p.App":                                            "does more",
		"grep -q '^package' " + libPath + "; " + compileAll:                                   "does more",
		"sed -i s/4/5/ " + libPath + "; " + compileAll:                                        "is not what javac made",
		processor + "javac -J-XX:TieredStopAtLevel=1 -cp /tmp/a -processor A -d /out src/p/*": "annotation processors",
	} {
		inJob(t, script, func(p project) {
			r, _ := p.learn()
			if _, ok, _ := r.Patch(p.ctx, edit("n + 2", "2 * n")); ok || !strings.Contains(r.Refusal, want) {
				t.Errorf("%s: the refusal is %q, want %q in it", script, r.Refusal, want)
			}
		})
	}
}
