package meter_test

import (
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/format/meter"
	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestALogGetsAFewLinesThatOnlyGoForwards(t *testing.T) {
	var log strings.Builder
	m := meter.New(&log, "fetching", 8e6)
	for _, done := range []int64{1e6, 2e6, 0, 3e6, 7e6, 9e6, 10e6} {
		m.AdvanceTo(done)
	}
	m.Close()
	want.Equal(t, log.String(), "fetching: 2 of 8 MB\nfetching: 7 of 8 MB\nfetching: 8 of 8 MB\n")
}
