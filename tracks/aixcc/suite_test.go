package aixcc

import (
	"testing"

	"github.com/scoreline/scoreline/internal/track/tracktest"
)

func TestTheSuite(t *testing.T) {
	const round = "../../testdata/aixcc/round-1/"
	tracktest.Run(t, New(), Audit{Logs: []string{round + "audit.jsonl"}, Verdicts: round + "verdicts.csv"})
}
