package read

import (
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

func TestMavenGetsItsDownloadsAndItsTime(t *testing.T) {
	blobs := must(blob.Open(t.Context(), t.TempDir(), ""))
	define := func(script string, options Options) event.Bug {
		return must(must(Read(folder(t, map[string]string{
			metadataFile:   `[{"subject":"s","bug_id":"1","failing_test":"A","test_timeout":5,"pvt_test_script":"final"}]`,
			"s/1/run_test": script, "s/1/final": "run private-tests/*", "s/1/private-tests/B.java": "", "s/1/private-tests/C.java": "",
		}), options)).Pack(t.Context(), blobs))[0].Bug
	}
	const maven = "timeout 20 mvn test -Drat.skip=true -Pci -Dtest=$1 >/dev/null"
	if bug := define(maven, Options{}); bug.Tests.Seconds != 35 || bug.Tests.Unlisted != 2 || !strings.HasSuffix(bug.Program.Fetch, " -Drat.skip=true -Pci") {
		t.Errorf("with Maven: %+v", bug)
	}
	if bug := define(maven, Options{TestSeconds: 7}); bug.Tests.Seconds != 7 {
		t.Errorf("--test-timeout 7 gives %v s", bug.Tests.Seconds)
	}
	if bug := define("# mvn test is too slow\njava Main $1", Options{}); bug.Tests.Seconds != 5 || bug.Program.Fetch != "" {
		t.Errorf("without Maven: %+v", bug)
	}
}
