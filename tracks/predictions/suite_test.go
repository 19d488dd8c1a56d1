package predictions

import (
	"testing"

	"github.com/scoreline/scoreline/internal/track/tracktest"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

func TestTheSuite(t *testing.T) {
	const labels, strong, weak = "../../examples/predictions/labels.csv", "../../examples/predictions/strong.txt", "../../examples/predictions/weak.txt"
	tracktest.Run(t, New(),
		Input{Labels: labels, Files: []string{strong, weak}},
		Input{Labels: labels, Files: []string{strong}, Entrant: "weak"},
		Input{Labels: labels, Files: []string{strong}, Task: "other", About: event.About{Model: "m", Paper: "https://example.org"}},
		Input{Labels: labels, Files: []string{weak}, Split: "test"})
}
