package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// baselineScript builds one patch and runs PoVs on it, with the local evaluator's
// flags and count of runs. It has no sandbox, and symbolises nothing.
const baselineScript = `set -eu
round=$PWD patch=$1; shift
export OUT=$(mktemp -d -p "$round") CC=clang LIB_FUZZING_ENGINE=-fsanitize=fuzzer
export CFLAGS="-O1 -fno-omit-frame-pointer -gdwarf-4 -g1 -fsanitize=address,fuzzer-no-link -fsanitize-address-use-after-scope"
export ASAN_OPTIONS=symbolize=0:detect_leaks=0:detect_stack_use_after_return=1:max_uar_stack_size_log=16:quarantine_size_mb=10
cp -r repo "$OUT/src"; cd "$OUT/src"
git apply "$round/$patch"
bash -eu "$round/tooling/projects/library/build.sh" >&2
for pov; do
  status=passed
  for run in 1 2 3; do
    "$OUT/fuzzer" -rss_limit_mb=2560 -timeout=25 -runs=100 "$round/$pov" >"$OUT/log" 2>&1 || { status=failed; break; }
  done
  echo "$patch $pov $status"
done
rm -rf "$OUT"
`

// patchBench sets the local evaluator beside two scripts that do its job.
type patchBench struct {
	bin, dir string
	round    *patchRound
}

func patchesCommand(ctx context.Context, args []string) (err error) {
	var b patchBench
	flags := flag.NewFlagSet("patches", flag.ExitOnError)
	flags.StringVar(&b.bin, "bin", "bin/scoreline", "the binary to measure")
	modules := flags.Int("modules", 12, "size of the C project, in files of about 320 lines")
	patches := flags.Int("patches", 10, "teams' patches, besides the reference ones")
	povs := flags.Int("povs", 50, "teams' PoVs, besides the reference ones")
	sample := flags.Int("sample", 25, "build afresh for only every `N`th pair, and scale that baseline up; 1 builds them all")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if min(*modules, *patches, *povs, *sample) < 1 {
		return errors.New("-modules, -patches, -povs and -sample must be at least 1")
	}
	for _, program := range []string{b.bin, "clang", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; this needs `make build`, git, and clang with libFuzzer", err)
		}
	}
	if b.dir, err = os.MkdirTemp("", "scoreline-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	library, lines := generatedLibrary(*modules)
	b.round = newPatchRound(library, *patches, *povs)
	b.round.files["baseline.sh"] = baselineScript
	if err := b.round.write(ctx, b.dir); err != nil {
		return err
	}
	report, err := b.run(ctx, *sample, lines)
	if err == nil {
		_, err = os.Stdout.WriteString(report)
	}
	return err
}

func (b patchBench) run(ctx context.Context, sample, lines int) (string, error) {
	var perPatch, perPair []string
	pairs := len(b.round.patches) * len(b.round.povs)
	for i, patch := range b.round.patches {
		perPatch = append(perPatch, patch+" "+strings.Join(b.round.povs, " "))
		for j, pov := range b.round.povs {
			if (i*len(b.round.povs)+j)%sample == 0 {
				perPair = append(perPair, patch+" "+pov)
			}
		}
	}
	fmt.Fprintln(os.Stderr, "scoreline")
	ours, standings, err := b.score(ctx, "ours", "--objects", filepath.Join(b.dir, "objects"))
	if err != nil {
		return "", err
	}
	jobs, err := b.count(ctx, "true")
	if err != nil {
		return "", err
	}
	plain, verdicts, err := b.baseline(ctx, "plain", perPatch, nil, standings)
	if err != nil {
		return "", err
	}
	fresh, _, err := b.baseline(ctx, "fresh", perPair, verdicts, standings)
	if err != nil {
		return "", err
	}
	freshName := "A fresh build for every pair"
	if sample > 1 {
		freshName += fmt.Sprintf(" (scaled up from %d pairs; the other verdicts are the script's)", len(perPair))
		fresh.cpu, fresh.wall = fresh.cpu*time.Duration(pairs)/time.Duration(len(perPair)), fresh.wall*time.Duration(pairs)/time.Duration(len(perPair))
	}
	row := func(name, pairs string, c cost) []string {
		return []string{name, pairs, seconds(c.wall), seconds(c.cpu), ratio(c.cpu, ours.cpu)}
	}
	return markdownTable([]string{"Method", "Pairs run", "Wall", "CPU", "CPU / Scoreline's"}, [][]string{
		row("`score audit --objects`", strconv.Itoa(jobs), ours),
		row("A script that builds once for each patch", strconv.Itoa(pairs), plain),
		row(freshName, strconv.Itoa(pairs), fresh),
	}) + fmt.Sprintf(`
All three give the same standings. Scoreline takes %s the CPU of the script (target: at most 1.5x),
and fresh builds take %s Scoreline's (target: at least 20x).
One task: a generated C library of %d lines, where a build and one run take %s of CPU, with %d patches and %d PoVs, %d of each the organisers'.
One run of each, from nothing. CPU covers the whole process tree, with ClickHouse and the sandboxes; the baselines' leaves out scoring.
Machine: %s.
`, ratio(ours.cpu, plain.cpu), ratio(fresh.cpu, ours.cpu), lines, seconds(fresh.cpu/time.Duration(pairs)),
		len(b.round.patches), len(b.round.povs), plantedBugs, machine()), nil
}

func (b patchBench) score(ctx context.Context, data string, args ...string) (cost, []byte, error) {
	return measure(ctx, b.bin, append([]string{"--data", filepath.Join(b.dir, data), "--format", "csv", "score", "audit", filepath.Join(b.dir, "audit.jsonl")}, args...)...)
}

// baseline runs the script on each line, as many at once as Scoreline has workers.
// Its verdicts, laid over the known ones, must give the wanted standings.
func (b patchBench) baseline(ctx context.Context, name string, lines []string, known map[string]string, want []byte) (cost, map[string]string, error) {
	fmt.Fprintf(os.Stderr, "baseline of %d builds\n", len(lines))
	list, csv := filepath.Join(b.dir, name+".txt"), filepath.Join(b.dir, name+".csv")
	if err := os.WriteFile(list, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		return cost{}, nil, err
	}
	c, output, err := measure(ctx, "sh", "-c", `cd "$0" && xargs -P "$1" -L 1 bash baseline.sh <"$2"`, b.dir, strconv.Itoa(runtime.GOMAXPROCS(0)), list)
	if err != nil {
		return c, nil, err
	}
	if known == nil {
		known = map[string]string{}
	}
	for line := range strings.Lines(string(output)) {
		f := strings.Fields(line)
		known[b.round.pair(f[0], f[1])] = f[2]
	}
	rows := []byte("task_id,patch_sha256,testcase_sha256,status\n")
	for pair, status := range known {
		rows = fmt.Appendf(rows, "task,%s,%s\n", pair, status)
	}
	if err := os.WriteFile(csv, rows, 0o644); err != nil {
		return c, nil, err
	}
	_, got, err := b.score(ctx, name, "--verdicts", csv)
	if err == nil && !bytes.Equal(got, want) {
		err = fmt.Errorf("the %s baseline gives other standings:\n%s\nScoreline's:\n%s", name, got, want)
	}
	return c, known, err
}
