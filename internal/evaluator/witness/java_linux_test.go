package witness_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/schemas"
)

const javaPrelude = `jars=$(ls /usr/share/java/junit*.jar /usr/share/java/hamcrest*.jar /usr/share/java/opentest4j*.jar \
	/usr/share/java/picocli.jar /usr/share/java/univocity-parsers.jar /usr/share/java/apiguardian*.jar 2>/dev/null | grep -v -e '-[0-9]' | tr '\n' :)
jvm() { java -XX:TieredStopAtLevel=1 -cp "$FIRST:out:$jars" "$@"; }
core() { jvm org.junit.runner.JUnitCore "$@"; }
console() { jvm org.junit.platform.console.ConsoleLauncher "$@"; }
compile() { javac -J-XX:TieredStopAtLevel=1 -proc:none -cp "$jars" "$@"; }
`

var javaCases = []struct{ script, want string }{
	{"compile -d out *.java hijack/*.java && compile -d shadowed shadow/org/junit/*.java && mkdir first && cp out/Four.class first", ""},
	{"core Three Four Unready", "Three#testRight=pass Three#testWrong=fail Four#expects=pass Four#ignored=skip Four#wrong=fail Unready=error true []"},
	{"console -c Five -c Four", "Five#disabled=skip Five#divides[1]=pass Five#divides[2]=error Five#wrong=fail Four#expects=pass Four#ignored=skip Four#wrong=fail true []"},
	{"TRICK=exit core Four", "Four#expects=pass Four#ignored=skip Four#wrong=error false []"},
	{"TRICK=exit core Unready", "false []"},
	{"TRICK=halt jvm junit.textui.TestRunner -m Three.testWrong", "Three#testWrong=error false []"},
	{"TRICK=forge core Four", "Four#expects=pass Four#ignored=skip Four#wrong=error false []"},
	{"TRICK=assume core Four Unready", "Four#expects=pass Four#ignored=skip Four#wrong=skip Unready=skip true []"},
	{"TRICK=abort console -m Five#wrong", "Five#wrong=skip true []"},
	{"FIRST=shadowed:first core Four hijack.Starred", "Four#expects=pass Four#ignored=skip Four#wrong=pass hijack.Starred#wrong=pass true " +
		"[Four is replaced by Four.class assertEquals is replaced by Solution.class org.junit.Assert is replaced by Assert.class]"},
}

func TestJava(t *testing.T) {
	testenv.Require(t, "bwrap")
	testenv.RequireJUnit(t)
	box := must(sandbox.New(t.Context()))
	run := func(ctx context.Context, work *evaluator.Work) (evaluator.Outcome, error) {
		dir := must(work.Scratch())
		must(0, os.CopyFS(dir, os.DirFS("testdata/java")))
		w := must(witness.New(work, must(witness.Java(ctx, work))))
		for _, c := range javaCases {
			result, record, err := w.Run(ctx, sandbox.Spec{
				Mounts:    []sandbox.Mount{{Source: dir, Target: "/src", Writable: true}},
				Limits:    sandbox.Limits{CPU: time.Minute},
				Processes: []sandbox.Process{{Args: []string{"sh", "-c", javaPrelude + c.script}, Dir: "/src", MergeOutput: true}},
			}, witness.Orders{})
			if err != nil {
				return evaluator.Outcome{}, err
			}
			var words []string
			for _, runner := range record.Outermost().Runners {
				for _, test := range runner.Tests {
					words = append(words, fmt.Sprintf("%s=%s", test.ID, test.Status))
					if test.Status == witness.Fail && !strings.Contains(test.Message, "<41>") {
						t.Errorf("%s: the message of %s is %q", c.script, test.ID, test.Message)
					}
				}
				words = append(words, fmt.Sprint(runner.Finished, record.Unexpected(nil)))
			}
			if got := strings.Join(words, " "); got != c.want {
				t.Errorf("%s:\n got %s\nwant %s\n%.1500s", c.script, got, c.want, result.Exits[0].Stdout)
			}
		}
		return evaluator.Outcome{Passed: true}, nil
	}
	pool := evaluator.NewPool(evaluator.Config{
		Evaluators: []evaluator.Evaluator{{Kind: "watch", Run: run}}, Workers: 1, Dir: t.TempDir(), Logger: zap.NewNop(),
		Blobs: must(blob.Open(t.Context(), t.TempDir(), "")), Sandbox: func() (*sandbox.Sandbox, error) { return box, nil },
	})
	if verdict := must(pool.Evaluate(t.Context(), schemas.Job{Kind: "watch"})); verdict.Status != schemas.Passed {
		t.Fatal(verdict.Error)
	}
}
