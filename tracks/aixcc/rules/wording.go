package rules

import (
	"strconv"
	"strings"
	"time"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// number prints up to 9 decimals.
func number(n float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(n, 'f', 9, 64), "0"), ".")
}

func clock(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.000Z")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func abbreviate(hash event.Hash) string {
	return string(hash[:min(len(hash), 12)])
}
