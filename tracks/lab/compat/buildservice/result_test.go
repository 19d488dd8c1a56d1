package buildservice

import (
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

func TestAHiddenTestTellsOnlyItsStatus(t *testing.T) {
	words := translation{ctx: t.Context(), evidence: evidence{outcomes: map[string][]byte{"job": []byte(`{"symbol":"sort_ints"}`)}}}
	test := schemas.Test{Verdict: event.MissingSymbol, Job: "job"}
	want.Equal(t, words.test(test).Object, "sort_ints")
	test.Hidden = true
	text, err := schemas.Marshal(words.test(test))
	want.NoError(t, err)
	want.Equal(t, string(text), `{"status":2,"status_object":"","compile_result":[],"run_result":[],"debug_result":[],"profile_result":[]}`)
	want.NoError(t, words.err)
}
