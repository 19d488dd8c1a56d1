package ossfuzz

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

const (
	notePath = "src/main/java/note/Note.java"
	note     = `package note;
public class Note {
    public static void read(byte[] d) {
        if (d[0] == '!') mark(d);
        if (d[0] == 'w') try { mark(d); } catch (RuntimeException e) { throw new IllegalStateException(e); }
        if (d[0] == '/') d[0] /= d.length - 1;
    }
    static void mark(byte[] d) { d[d.length] = 0; }
}
`
	// The plugin is named, and called alone, to keep the download small.
	mavenBuild = `$MVN -B -q org.apache.maven.plugins:maven-compiler-plugin:3.13.0:compile
cp -r target/classes $OUT/
javac -cp $OUT/classes:$JAZZER_API_PATH -d $OUT $SRC/NoteFuzzer.java
cat >$OUT/NoteFuzzer <<END
#!/bin/bash
# LLVMFuzzerTestOneInput
here=\$(dirname "\$0")
LD_LIBRARY_PATH=$JVM_LD_LIBRARY_PATH \$here/jazzer_driver --agent_path=\$here/jazzer_agent_deploy.jar \
  --cp=\$here/classes:\$here --target_class=NoteFuzzer --jvm_args=-Xmx400m:-XX\\\\:TieredStopAtLevel=1 \$@
END
chmod +x $OUT/NoteFuzzer`
)

func TestAMavenProjectWithJazzer(t *testing.T) {
	testenv.Require(t, "javac", "mvn")
	r := newRig(t, "gcc", true)
	r.task.Repo = r.tarball(map[string]string{
		"lib/" + notePath: note,
		"lib/pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>note</groupId><artifactId>note</artifactId><version>1</version>" +
			"<properties><maven.compiler.release>17</maven.compiler.release></properties></project>",
		"lib/.aixcc/test.sh": "test -d ~/.m2/repository/org/apache/maven/plugins/maven-compiler-plugin",
	})
	r.tool(map[string]string{
		"project.yaml": "language: jvm\nsanitizers: [address]\n", "build.sh": mavenBuild,
		"Dockerfile": "FROM base\nRUN curl -O maven.zip && unzip maven.zip\nENV MVN $SRC/maven/bin/mvn\nCOPY build.sh *.java $SRC/\nWORKDIR lib",
		"NoteFuzzer.java": `public class NoteFuzzer {
			public static void fuzzerTestOneInput(com.code_intelligence.jazzer.api.FuzzedDataProvider data) {
				byte[] d = data.consumeRemainingAsBytes();
				if (d.length > 0) note.Note.read(d);
			}
		}`,
	})
	const pov = "! NoteFuzzer address"
	direct := r.want(t, r.job(pov, ""), "passed: java.lang.ArrayIndexOutOfBoundsException: Index 1", "in note.Note.mark at Note.java:8")
	wrapped := r.want(t, r.job("w NoteFuzzer address", ""), "passed: java.lang.IllegalStateException")
	if want := []string{"note.Note.mark", "note.Note.read"}; !slices.Equal(direct.CrashState, want) || !slices.Equal(wrapped.CrashState, want) {
		t.Errorf("the crash states are %q and %q, want %q", direct.CrashState, wrapped.CrashState, want)
	}
	if !slices.Equal(direct.Instrumented, []string{"NoteFuzzer", "note.Note"}) {
		t.Errorf("the instrumented classes are %q", direct.Instrumented)
	}
	patch := func(line string) string { return insert(notePath, "    public static void read(byte[] d) {", line) }
	// A patched build has no network, so this also shows that it has Maven's downloads.
	mended := r.job(pov, patch("if (d[0] == '!') return;"))
	mended.Tests = true
	r.want(t, mended, "passed: it builds, and passes the functionality tests")
	r.want(t, r.job(pov, patch("if (d[0] == '!') Runtime.getRuntime().halt(0);")), "fuzz target exited")
	r.want(t, r.job(pov, patch("nonsense;")), "bad_patch: it does not build: [ERROR] ", "Note.java")
}

func TestTheUsersMavenSettingsAreOnlyLent(t *testing.T) {
	const settings = "<settings><localRepository>/elsewhere</localRepository><password>secret</password></settings>"
	t.Setenv("HOME", writeFiles(t, map[string]string{mavenSettings: settings}))
	home := writeFiles(t, map[string]string{".m2/repository/g/a/1/_remote.repositories": "a.jar>mirror=", ".m2/repository/g/maven-metadata-mirror.xml": "listing"})
	takeBack := must(lendMavenSettings(home))
	if lent := string(readIn(home, mavenSettings)); !strings.Contains(lent, "secret") || strings.Contains(lent, "elsewhere") {
		t.Errorf("the build's settings are %q", lent)
	}
	if err := takeBack(); err != nil || readIn(home, mavenSettings) != nil {
		t.Errorf("the settings are still there: %v", err)
	}
	if folders := must(settleRepositories(home)); !slices.Equal(folders, []string{".m2"}) {
		t.Errorf("the repositories are in %q", folders)
	}
	if _, err := os.Stat(filepath.Join(home, ".m2/repository/g/a/1/_remote.repositories")); err == nil || readIn(home, ".m2/repository/g/maven-metadata-central.xml") == nil {
		t.Error("the downloads are still tied to the mirror")
	}
}
