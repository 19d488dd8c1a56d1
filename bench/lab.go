package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// labBaseline builds one student's program and runs each test under valgrind, with
// autOScan's checks and no sandbox. No program in the class opens a descriptor.
const labBaseline = `set -eu
dir=submissions/$1
gcc -Wall -g -O0 -std=gnu11 "$dir/main.c" -o "$dir/main" 2>/dev/null
for input in inputs/*; do
  test=${input#inputs/} verdict=pass
  valgrind --leak-check=full --show-leak-kinds=all --track-origins=yes --track-fds=yes --log-file="$dir/log" "$dir/main" <"$input" >"$dir/out"
  grep -q 'ERROR SUMMARY' "$dir/log"
  if grep -qE 'Invalid (read|write|free)|uninitialised' "$dir/log"; then verdict=memory_error
  elif ! cmp -s "$dir/out" "expected_outputs/$test"; then verdict=wrong_output
  elif ! grep -q 'All heap blocks were freed' "$dir/log"; then verdict=leak
  fi
  echo "$1 $test $verdict"
done
`

func labCommand(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("lab", flag.ExitOnError)
	bin := flags.String("bin", "bin/scoreline", "the binary to measure")
	students := flags.Int("students", 40, "size of the class")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if *students < 1 {
		return errors.New("-students must be at least 1")
	}
	for _, program := range []string{*bin, "gcc", "clang", "valgrind"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; this needs `make build`, gcc, clang and valgrind", err)
		}
	}
	dir, err := os.MkdirTemp("", "scoreline-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	files := labClass(*students)
	files["baseline.sh"] = labBaseline
	if err := writeFiles(dir, files); err != nil {
		return err
	}
	report, err := compareLab(ctx, *bin, dir, *students)
	if err == nil {
		_, err = os.Stdout.WriteString(report)
	}
	return err
}

func compareLab(ctx context.Context, bin, dir string, students int) (string, error) {
	fmt.Fprintln(os.Stderr, "scoreline")
	ours, got, err := gradeLab(ctx, bin, dir)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "took %s of CPU; baseline\n", seconds(ours.cpu))
	base, output, err := measure(ctx, "sh", "-c", `cd "$0" && ls submissions | xargs -P "$1" -n 1 sh baseline.sh`, dir, strconv.Itoa(runtime.GOMAXPROCS(0)))
	if err != nil {
		return "", err
	}
	want := slices.Sorted(strings.Lines(string(output)))
	if !slices.Equal(got, want) {
		differ := slices.DeleteFunc(slices.Clone(want), func(line string) bool { return slices.Contains(got, line) })
		return "", fmt.Errorf("the baseline gives %d verdicts and Scoreline %d; only the baseline has:\n%s", len(want), len(got), strings.Join(differ, ""))
	}
	counts := map[string]int{}
	for _, line := range want {
		counts[strings.Fields(line)[2]]++
	}
	var tally []string
	for _, verdict := range slices.Sorted(maps.Keys(counts)) {
		tally = append(tally, fmt.Sprintf("%d `%s`", counts[verdict], verdict))
	}
	row := func(name string, c cost) []string {
		return []string{name, seconds(c.wall), seconds(c.cpu), ratio(c.cpu, ours.cpu)}
	}
	return markdownTable([]string{"Method", "Wall", "CPU", "CPU / Scoreline's"}, [][]string{
		row("`score lab`", ours), row("A script that builds once and runs every test under valgrind", base),
	}) + fmt.Sprintf(`
The script takes %s Scoreline's CPU (target: at least 5x). Both give the same verdicts: %s.
%d generated C programs and %d tests. One run of each, from nothing. CPU covers the whole process tree,
with ClickHouse, the sandboxes and the proof of the checkers; the script has no sandbox, and looks for no banned functions.
Machine: %s.
`, ratio(base.cpu, ours.cpu), strings.Join(tally, ", "), students, len(labInputs), machine()), nil
}

// gradeLab returns the cost of grading, and a sorted line of student, test and verdict for each test.
func gradeLab(ctx context.Context, bin, dir string) (cost, []string, error) {
	data := filepath.Join(dir, "data")
	c, _, err := measure(ctx, bin, "--data", data, "score", "lab", filepath.Join(dir, "policy.yml"), filepath.Join(dir, "submissions"))
	if err != nil {
		return c, nil, err
	}
	_, output, err := measure(ctx, bin, "--data", data, "--format", "csv", "results", "lab", "--tests")
	if err != nil {
		return c, nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	if err != nil {
		return c, nil, err
	}
	var lines []string
	for _, row := range rows[min(1, len(rows)):] {
		const entrant, test, verdict = 1, 3, 4
		lines = append(lines, fmt.Sprintln(row[entrant], row[test], row[verdict]))
	}
	slices.Sort(lines)
	return c, lines, nil
}
