package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// A line of these programs is replaced. Their build files know no dependency but the obvious one.
var (
	cProgram = map[string]string{
		"main.c":   "#include \"add.h\"\nint main(void) { return twice(3) + EXTRA != 6; }\n",
		"add.c":    "#include \"part.c\"\nint twice(int n) { return n + part() + 1; }\n",
		"part.c":   "static int part(void) { return 1; }\n",
		"add.h":    "enum { EXTRA = 0 }; int twice(int);\n",
		"Makefile": "CFLAGS = -O0\nt: main.o add.o\n\tcc $^ -o t\n",
	}
	cEdits = [][4]string{
		{"add.c", "+ 1;", "+ 2;", event.Plausible},
		{"add.c", "+ 1;", "+ 3;", event.StillFailing},
		{"part.c", "1", "2", event.Plausible},
		{"add.h", "0", "1", event.Plausible},
		{"add.h", "twice", "thrice(int), EXTRA", event.DoesNotBuild},
		{"Makefile", "-O0", "-Dmain=gone", event.DoesNotBuild},
	}
	javaProgram = map[string]string{
		"Main.java": "class Main { public static void main(String[] a) { System.exit(Add.twice(3) + Add.EXTRA - 6); } }\n",
		"Add.java":  "class Add { static final int EXTRA = 0; static int twice(int n) { return n + 2; } }\n",
	}
	javaEdits = [][4]string{{"Add.java", "n + 2", "2 * n", event.Plausible}, {"Add.java", "= 0", "= 1", event.Plausible}}
)

func TestEachWayGivesACleanBuildsVerdicts(t *testing.T) {
	testenv.Require(t, "bwrap", "cc", "make", "javac")
	defer func(was time.Duration) { costlyBuild = was }(costlyBuild)
	const javac = "javac -J-XX:TieredStopAtLevel=1 -d out *.java"
	c := newCourt(t)
	for name, w := range map[string]struct {
		files                           map[string]string
		deploy, configure, build, check string
		costly                          time.Duration
		builds                          string
		edits                           [][4]string
	}{
		"replayed":      {cProgram, "", "", "make", "./t", 0, "incremental", cEdits},
		"cheap":         {cProgram, "", "", "make", "./t", time.Hour, "clean", cEdits},
		"shipped built": {cProgram, "make", "", "make", "make && ./t", 0, "incremental", cEdits[2:4]},
		"copied first":  {cProgram, "", "mkdir b; cat add.c >b/add.c; cp Makefile [mp]*.c *.h b", "make -C b", "b/t", time.Hour, "clean", cEdits[:2]},
		"edited first":  {cProgram, "", "test ! -e done && touch done && echo >>part.c", "make", "./t", time.Hour, "clean", cEdits[2:3]},
		"java":          {javaProgram, "", "", javac, "java -Xshare:auto -cp out Main", 0, "incremental", javaEdits},
	} {
		t.Run(name, func(t *testing.T) {
			costlyBuild = w.costly
			files := fstest.MapFS{}
			for name, text := range w.files {
				files[name] = &fstest.MapFile{Data: []byte(text)}
			}
			const enter = `cd "$SRC_DIR"; `
			bug := event.Bug{
				Program: event.Program{
					Place: "b/" + strings.Fields(name)[0] + "/1", Files: must(c.blobs.PutTree(t.Context(), files, nil)),
					Deploy: `cp -r . "$SRC_DIR"; ` + enter + w.deploy, Configure: enter + w.configure, Build: enter + w.build,
				},
				Tests: event.Tests{Command: enter + w.check, Failing: []string{"six"}, Seconds: 60},
			}
			checked := ask[event.Checked](t, c, event.JobCheck, event.CheckOf(bug))
			if checked.Fault != nil || checked.Builds != w.builds {
				t.Fatalf("the check gives %+v, and builds %q", checked.Fault, checked.Builds)
			}
			for _, e := range w.edits {
				lines := strings.SplitAfter(w.files[e[0]], "\n")
				at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, e[1]) })
				diff := fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -%d +%[2]d @@\n-%s+%s", e[0], at+1, lines[at], strings.Replace(lines[at], e[1], e[2], 1))
				if got := c.judge(t, bug, checked.Baseline, []byte(diff)); got.Verdict != e[3] {
					t.Errorf("%q in %s is %s, want %s: %s", e[2], e[0], got.Verdict, e[3], got.Reason)
				}
			}
		})
	}
}
