package event_test

import (
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Stored facts name their slots, so another spelling would leave two versions in force.
func TestSlotsKeepTheirNames(t *testing.T) {
	want.Equal(t, event.AssignmentSlot("a/b"), `assignment/"a/b"`)
	want.Equal(t, event.HandInSlot(`a"/"b`, "zoë"), `hand_in/"a\"/\"b"/"zoë"`)
	want.Equal(t, event.TimesSlot("a"), `times/"a"`)
	want.Equal(t, event.VersionKey("ada", 2), "2/ada")
}

func TestAPlaceSaysAsMuchAsIsKnown(t *testing.T) {
	for text, place := range map[string]event.Place{"a.c": {File: "a.c"}, "a.c:3": {File: "a.c", Line: 3}, "a.c:3:7": {File: "a.c", Line: 3, Column: 7}} {
		want.Equal(t, place.String(), text)
	}
}
