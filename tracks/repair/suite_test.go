package repair

import (
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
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
