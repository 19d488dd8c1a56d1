package lab

import (
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
	"github.com/scoreline/scoreline/internal/track/tracktest"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/setup"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func TestTheSuite(t *testing.T) {
	testenv.Require(t, "bwrap", "gcc")
	const lab = "../../examples/lab-ping/"
	tracktest.Run(t, New(), setup.Input{Policy: lab + "policy.yml", Submissions: lab + "submissions", Memcheck: event.Off})
}
