//go:build linux

package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// tally holds the figures of each kind of fault, by its name.
type tally struct {
	counts     map[string]int
	spent      map[string]time.Duration
	recoveries map[string][]time.Duration
}

func newTally() tally {
	return tally{map[string]int{}, map[string]time.Duration{}, map[string][]time.Duration{}}
}

func (y tally) table(kinds []kind) string {
	var text strings.Builder
	var count int
	var spent time.Duration
	for _, k := range kinds {
		fmt.Fprintf(&text, "%-22s %4d faults in %4.0f s", k.name, y.counts[k.name], y.spent[k.name].Seconds())
		if times := slices.Sorted(slices.Values(y.recoveries[k.name])); len(times) > 0 {
			fmt.Fprintf(&text, "; of %d recoveries, median %.1f s, worst %.1f s", len(times), times[len(times)/2].Seconds(), slices.Max(times).Seconds())
		}
		text.WriteString("\n")
		count, spent = count+y.counts[k.name], spent+y.spent[k.name]
	}
	fmt.Fprintf(&text, "%-22s %4d faults in %4.0f s", "all", count, spent.Seconds())
	return text.String()
}
