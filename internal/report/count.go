package report

import "github.com/dustin/go-humanize/english"

// Count words a number of things, such as "3 jobs".
func Count[N int | int64](n N, noun string) string { return english.Plural(int(n), noun, "") }
