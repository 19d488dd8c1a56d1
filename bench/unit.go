package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const unitTests = 20

// unitBaseline runs the system's pytest, as the sandbox does, in one student's folder. It prints each test's outcome.
const unitBaseline = `cd "submissions/$1" && cp -R ../../tests . &&
PATH=/usr/local/bin:/usr/bin:/bin python3 -m pytest -v tests | sed -n "s/^\(tests[^ ]*\) PASSED.*/$1 \1 pass/p; s/^\(tests[^ ]*\) FAILED.*/$1 \1 wrong_output/p"
`

// unitClass has distinct programs, of which two in three have a mistake. A quarter of the tests are hidden.
func unitClass(students int) map[string]string {
	files := map[string]string{
		"policy.yml":  "name: lab\nunit_tests: {framework: pytest, files: [tests/], hidden: [tests/hidden/]}\n",
		"baseline.sh": unitBaseline,
	}
	for n := range unitTests {
		file := "tests/test_stats.py"
		if n%4 == 3 {
			file = "tests/hidden/test_more.py"
		}
		if files[file] == "" {
			files[file] = "from stats import total\n"
		}
		files[file] += fmt.Sprintf("\n\ndef test_total_%d():\n    assert total(list(range(%d))) == %d\n", n, n, n*(n-1)/2)
	}
	for n := range students {
		items := []string{"values", "values[:18]", "values[:16]"}[n%3]
		files[fmt.Sprintf("submissions/s%03d/stats.py", n)] = fmt.Sprintf(
			"def total(values):\n    sum%d = 0\n    for value in %s:\n        sum%[1]d += value\n    return sum%[1]d\n", n, items)
	}
	return files
}

func unitCommand(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("unit", flag.ExitOnError)
	bin := flags.String("bin", "bin/scoreline", "the binary to measure")
	students := flags.Int("students", 200, "size of the class")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if *students < 1 {
		return errors.New("-students must be at least 1")
	}
	dir, err := os.MkdirTemp("", "scoreline-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := writeFiles(dir, unitClass(*students)); err != nil {
		return err
	}
	ours, got, err := gradeLab(ctx, *bin, dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "scoreline took %s of CPU; baseline\n", seconds(ours.cpu))
	base, output, err := measure(ctx, "sh", "-c", `cd "$0" && ls submissions | xargs -P "$1" -n 1 sh baseline.sh`, dir, strconv.Itoa(runtime.GOMAXPROCS(0)))
	if err != nil {
		return err
	}
	if want := slices.Sorted(strings.Lines(string(output))); !slices.Equal(got, want) || len(got) != *students*unitTests {
		return fmt.Errorf("the baseline's %d verdicts are not the same as Scoreline's %d", len(want), len(got))
	}
	_, err = fmt.Fprintf(os.Stdout, `%s
Scoreline takes %s the CPU of pytest (target: at most 1.5x). Both give the same %d verdicts.
%d generated programs and %d tests, a quarter of them hidden. One run of each, from nothing. Machine: %s.
`, markdownTable([]string{"Method", "Wall", "CPU"}, [][]string{
		{"`score lab`", seconds(ours.wall), seconds(ours.cpu)},
		{"pytest once for each student, with no sandbox", seconds(base.wall), seconds(base.cpu)},
	}), ratio(ours.cpu, base.cpu), len(got), *students, unitTests, machine())
	return err
}
