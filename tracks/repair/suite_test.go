package repair

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/sandbox/image/imagetest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/internal/track/tracktest"
	"github.com/scoreline/scoreline/tracks/repair/read"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func TestTheSuite(t *testing.T) {
	testenv.Require(t, "bwrap", "/usr/bin/python3")
	const example = "../../examples/repair/"
	tracktest.Run(t, New(), Input{Benchmark: example + "tinybench", Patches: []string{example + "patches"}, Top: 1, Options: read.Options{Bugs: []string{"spans/1"}}})
}

func TestTheSuiteOnADataset(t *testing.T) {
	testenv.Require(t, "bwrap")
	image := imagetest.Image{Layers: [][]byte{imagetest.Tools(t, "bash", "rm"), imagetest.Layer(t, imagetest.Dir("testbed"), imagetest.File("testbed/status", "FAILED\n"))}}
	const set = `{"instance_id": "a", "FAIL_TO_PASS": ["bug"], "log_parser": "parse_log_pytest", "patch": "--- a/status\n+++ b/status\n@@ -1 +1 @@\n-FAILED\n+PASSED\n",
		"eval_script": ": '>>>>> Start Test Output'\necho $(<status) bug\n: '>>>>> End Test Output'"}`
	const wrong = `{"instance_id": "a", "model_patch": "--- a/status\n+++ b/status\n@@ -1 +1 @@\n-FAILED\n+ERROR\n"}`
	dataset, predictions := filepath.Join(t.TempDir(), "set.json"), filepath.Join(t.TempDir(), "tool.json")
	want.NoError(t, errors.Join(os.WriteFile(dataset, []byte(set), 0o600), os.WriteFile(predictions, []byte(wrong), 0o600)))
	tracktest.Run(t, New(), Input{Benchmark: dataset, Patches: []string{"gold", predictions}, Environment: host.Environment{Image: image.Layout(t)}})
}
