package commandcache

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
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

// The programs say on descriptor 3 when they really run, which no cache keeps.
var project = map[string]string{
	"configure": "#!/bin/sh\necho configure >&3; echo \"#define BASE $(cat base.h)\" >config.h; mv moved.c b.c; echo configured",
	"tools/cc":  "#!/bin/sh\ncase \"$*\" in *' -c '*) echo \"$*\" | grep -o '[a-z]*[.]c' >&3; esac; exec gcc \"$@\"",
	"Makefile":  "t: a.o b.o main.o\n\t@cc $^ -o t\n%.o: %.c\n\t@cc -Wall -Werror $(FLAGS) -c $< -o $@\n",
	"base.h":    "100",
	"lib.h":     "#define A 10\n",
	"a.c":       "#include \"lib.h\"\nint a(void) { return A; }\n",
	"moved.c":   "#include \"config.h\"\nint b(void) { return BASE; }\n",
	"main.c":    "#include <stdio.h>\nint a(void), b(void);\nint main(void) { printf(\"%d\", a() + b()); return 0; }\n",
}

func changesOf(files map[string]string) (changes []unidiff.Change) {
	for name, text := range files {
		changes = append(changes, unidiff.Change{Path: name, Content: []byte(text), Executable: strings.HasPrefix(text, "#!")})
	}
	return changes
}

func inJob(t *testing.T, use func(ctx context.Context, work *evaluator.Work, fresh func(script string, edits map[string]string) sandbox.Spec)) {
	t.Helper()
	testenv.Require(t, "bwrap", "gcc", "make")
	box, source := must(sandbox.New(t.Context())), t.TempDir()
	must(0, unidiff.Write(source, changesOf(project)))
	pool := evaluator.NewPool(evaluator.Config{
		Evaluators: []evaluator.Evaluator{{Kind: "cache", Run: func(ctx context.Context, work *evaluator.Work) (evaluator.Outcome, error) {
			use(ctx, work, func(script string, edits map[string]string) sandbox.Spec {
				branch := must(work.Branch(source))
				must(0, branch.Write(".", changesOf(edits)))
				return sandbox.Spec{Mounts: []sandbox.Mount{branch.Mount(".", "/src")}, Processes: []sandbox.Process{{
					Args: []string{"bash", "-euc", "exec 3>&2; " + script}, Dir: "/src", Env: []string{"PATH=/src/tools:/usr/bin:/bin"},
				}}}
			})
			return evaluator.Outcome{Passed: true}, nil
		}}},
		Workers: 1, Dir: t.TempDir(), Blobs: must(blob.Open(t.Context(), t.TempDir(), "")), Logger: zap.NewNop(),
		Sandbox: func() (*sandbox.Sandbox, error) { return box, nil },
	})
	if verdict := must(pool.Evaluate(t.Context(), schemas.Job{Kind: "cache", Spec: []byte("{}")})); verdict.Error != "" {
		t.Fatal(verdict.Error)
	}
}

func TestOnlyWhatAnEditReachesRunsAgain(t *testing.T) {
	inJob(t, func(ctx context.Context, work *evaluator.Work, fresh func(string, map[string]string) sandbox.Spec) {
		const script = "./configure; make -s; ./t"
		cache := Cache(filepath.Join(must(work.Scratch()), "cache"))
		if refusal := must(cache.Fill(ctx, work, "gcc", func() (sandbox.Spec, error) { return fresh(script, nil), nil })); refusal != "" {
			t.Error(refusal)
			return
		}
		for _, c := range []struct{ file, old, now, runs string }{
			{"a.c", "return A", "return A + 1", "a.c"},
			{"lib.h", "10", "20", "a.c"},
			{"base.h", "100", "200", "configure b.c"},
			{"moved.c", "BASE", "BASE + 3", "configure b.c"},
			{"Makefile", "$(FLAGS)", "-O1", "a.c b.c main.c"},
			{"new.h", "", "int unused;", "configure"},
			{"a.c", "{ return", "{ int unused; return", "a.c a.c: In"},
			{"main.c", "return 0", "return !!fopen(\"" + kitDir + "/filling\", \"w\")", "main.c"},
		} {
			edits := map[string]string{c.file: strings.Replace(project[c.file], c.old, c.now, 1)}
			clean, cached := must(work.Run(ctx, fresh(script, edits))).Exits[0], must(work.Run(ctx, cache.Over(fresh(script, edits)))).Exits[0]
			if cached.Code != clean.Code || string(cached.Stdout) != string(clean.Stdout) {
				t.Errorf("with %q in %s: %s and %q, but a clean run gives %s and %q", c.now, c.file, cached, cached.Stdout, clean, clean.Stdout)
			}
			if ran := strings.Join(strings.Fields(string(cached.Stderr)), " "); ran != c.runs && (clean.OK() || !strings.HasPrefix(ran, c.runs)) {
				t.Errorf("with %q in %s these run: %q, want %q", c.now, c.file, ran, c.runs)
			}
		}
	})
}

func TestABuildThatDiffersFromRunToRunIsNotTrusted(t *testing.T) {
	inJob(t, func(ctx context.Context, work *evaluator.Work, fresh func(string, map[string]string) sandbox.Spec) {
		spec := func() (sandbox.Spec, error) {
			return fresh(`echo "long n = 1$(date +%N);" >>a.c; ./configure; make -s`, nil), nil
		}
		if refusal := must(Cache(filepath.Join(must(work.Scratch()), "cache")).Fill(ctx, work, "gcc", spec)); !strings.Contains(refusal, "other programs") {
			t.Errorf("the refusal is %q", refusal)
		}
	})
}
