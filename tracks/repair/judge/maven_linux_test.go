package judge

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/read"
)

const calcSource = "public class Calc { static int calls; static int twice(int n) { return %s; } }\n"

func mavenBenchmark(t *testing.T) string {
	t.Helper()
	files := map[string]string{
		"meta-data.json": `[{"subject": "s", "bug_id": "1", "failing_test": "T3,T4,T5,T6", "test_timeout": 1}]`,
		"s/1/run_test":   `cd "$SRC_DIR" && mvn test -Dtest=$1 >/dev/null 2>&1`,
		"s/1/pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId><version>1</version>
			<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
			<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
		"s/1/src/main/java/Calc.java": fmt.Sprintf(calcSource, "n + 2"),
	}
	for n := 3; n <= 6; n++ {
		files[fmt.Sprintf("s/1/src/test/java/T%d.java", n)] = fmt.Sprintf(
			"public class T%d { @org.junit.Test public void t() { org.junit.Assert.assertEquals(%d, Calc.twice(%[1]d)); } }", n, 2*n)
	}
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

// It downloads surefire and JUnit from Maven Central.
func TestMavenStartsOnceForAllTests(t *testing.T) {
	testenv.Require(t, "bwrap", "mvn", "javac")
	c := newCourt(t)
	bug := must(must(read.Read(mavenBenchmark(t), read.Options{})).Pack(t.Context(), c.blobs))[0].Bug
	offline := bug
	offline.Tests.Failing = bug.Tests.Failing[:1]
	if fault := ask[event.Checked](t, c, event.JobCheck, event.CheckOf(offline)).Fault; fault == nil || !strings.Contains(fault.Reason, "pass --setup-network") {
		t.Errorf("with no network, the check gives %+v", fault)
	}

	bug.Program.Machine.Network = true
	checked := ask[event.Checked](t, c, event.JobCheck, event.CheckOf(bug))
	if checked.Fault != nil || checked.Unguarded != nil || !c.batches(t, checked) {
		t.Fatalf("the check gives %+v and %q; batches: %v", checked.Fault, checked.Unguarded, c.batches(t, checked))
	}
	// This fix is right only if each class has a JVM of its own, as it has one by one.
	diff := "--- a/src/main/java/Calc.java\n+++ b/src/main/java/Calc.java\n@@ -1 +1 @@\n" +
		"-" + fmt.Sprintf(calcSource, "n + 2") + "+" + fmt.Sprintf(calcSource, "2 * n + calls++")
	if got := c.judge(t, bug, checked.Baseline, []byte(diff)); got.Verdict != event.Plausible {
		t.Errorf("a right patch is %s: %s", got.Verdict, got.Reason)
	}
}
