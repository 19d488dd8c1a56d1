package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"
)

// markdownTable lays out rows with the first column to the left and the
// figures to the right.
func markdownTable(header []string, rows [][]string) string {
	var table strings.Builder
	table.WriteString("| " + strings.Join(header, " | ") + " |\n")
	table.WriteString("|---|" + strings.Repeat("--:|", len(header)-1) + "\n")
	for _, row := range rows {
		table.WriteString("| " + strings.Join(row, " | ") + " |\n")
	}
	return table.String()
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

func mebibytes(n int64) string { return fmt.Sprintf("%d MiB", n>>20) }

func ratio[T ~int | ~int64](a, b T) string {
	if b == 0 {
		return "n/a"
	}
	return fmt.Sprintf("%.2fx", float64(a)/float64(b))
}

// machine describes what the figures were measured on.
func machine() string {
	memory := "unknown"
	var kibibytes float64
	if _, err := fmt.Sscan(procField("/proc/meminfo", "MemTotal"), &kibibytes); err == nil {
		memory = fmt.Sprintf("%.1f GiB of", kibibytes/(1<<20))
	}
	return fmt.Sprintf("%d CPUs (%s), %s memory, %s/%s, %s", runtime.GOMAXPROCS(0),
		procField("/proc/cpuinfo", "model name"), memory, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// procField returns the first value of key in a file of "key: value" lines.
func procField(path, key string) string {
	text, _ := os.ReadFile(path) //nolint:gosec // A fixed path; an unreadable file has no keys.
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return key + " unknown"
}
