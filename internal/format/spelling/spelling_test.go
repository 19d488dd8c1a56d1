package spelling_test

import (
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/format/spelling"
	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestNearest(t *testing.T) {
	choices := []string{"round-2", "round-1", "Final", "ml"}
	for word, nearest := range map[string]string{"FINLA": "Final", "round": "round-1", "ruond-2": "round-2", strings.Repeat("final", 1<<20): "Final"} {
		want.Equal(t, spelling.Nearest(word, choices), nearest)
	}
	want.Equal(t, spelling.Nearest("any", nil), "")
}
