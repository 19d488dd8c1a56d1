package event_test

import (
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

// Stored facts name their slots, so another spelling would leave two versions in force.
func TestSlotsKeepTheirNames(t *testing.T) {
	want.Equal(t, event.LabelsSlot("a/b", event.Dev), `labels/"a/b"/dev`)
	want.Equal(t, event.EntrySlot("a", event.Test, `zoë "z"`), `entry/"a"/test/"zoë \"z\""`)
}
