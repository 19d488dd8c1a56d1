package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// latePatches come after the round, to show what one more build costs.
const latePatches = 4

func rebuildCommand(ctx context.Context, args []string) (err error) {
	var b patchBench
	flags := flag.NewFlagSet("rebuild", flag.ExitOnError)
	flags.StringVar(&b.bin, "bin", "bin/scoreline", "the binary to measure")
	patches := flags.Int("patches", 20, "patches, with the reference ones")
	povs := flags.Int("povs", 50, "PoVs, with the reference ones")
	sample := flags.Int("sample", 2, "pairs to build afresh, from which that baseline is scaled up")
	keep := flags.String("keep", "", "write the challenge and its round to this new `folder`, and measure nothing")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if min(*patches, *povs) <= plantedBugs || *sample < 1 {
		return fmt.Errorf("-patches and -povs must be over %d, and -sample at least 1", plantedBugs)
	}
	for _, program := range []string{"apt-get", "dpkg-source", "autoreconf", "automake", "libtoolize", "make", "clang", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; this needs Debian, with `apt-get install dpkg-dev autoconf automake libtool make zlib1g-dev clang libclang-rt-dev git`", err)
		}
	}
	if *keep != "" {
		if b.dir, err = filepath.Abs(*keep); err == nil {
			err = os.Mkdir(b.dir, 0o755)
		}
	} else if b.dir, err = os.MkdirTemp("", "scoreline-bench-"); err == nil {
		defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	}
	if err != nil {
		return err
	}
	libpng, err := fetchLibpng(ctx, b.dir)
	if err != nil {
		return err
	}
	b.round = newPatchRound(libpng, *patches-plantedBugs, *povs-plantedBugs)
	b.round.files["baseline.sh"] = baselineScript
	if err := b.round.write(ctx, b.dir); err != nil || *keep != "" {
		return err
	}
	report, err := b.rebuild(ctx, *sample)
	if err == nil {
		_, err = os.Stdout.WriteString(report)
	}
	return err
}

func (b patchBench) rebuild(ctx context.Context, sample int) (string, error) {
	fmt.Fprintln(os.Stderr, "scoreline")
	ours, standings, err := b.score(ctx, "ours", "--objects", filepath.Join(b.dir, "objects"))
	if err != nil {
		return "", err
	}
	jobs, err := b.count(ctx, "true")
	if err != nil {
		return "", err
	}
	pairs, intended := len(b.round.patches)*len(b.round.povs), map[string]string{}
	for _, patch := range b.round.patches {
		for _, pov := range b.round.povs {
			intended[b.round.pair(patch, pov)] = map[bool]string{true: "passed", false: "failed"}[b.round.stops(patch, pov)]
		}
	}
	var sampled []string
	for i := range sample { // by turns, a PoV that is stopped and one that is not
		sampled = append(sampled, b.round.patches[i%len(b.round.patches)]+" "+b.round.povs[(i+i%2)%len(b.round.povs)])
	}
	fresh, _, err := b.baseline(ctx, "fresh", sampled, intended, standings)
	if err != nil {
		return "", err
	}
	fmt.Fprintln(os.Stderr, "a clean build")
	clean, _, err := measure(ctx, "sh", "-c", `cd "$0" && bash baseline.sh "$1"`, b.dir, b.round.patches[0])
	if err != nil {
		return "", err
	}
	oneMore, err := b.oneMoreBuild(ctx)
	if err != nil {
		return "", err
	}
	row := func(work string, ours, baseline time.Duration, target string) []string {
		return []string{work, seconds(ours), seconds(baseline), ratio(baseline, ours), target}
	}
	return markdownTable([]string{"Work", "Scoreline's CPU", "The baseline's", "Saving", "Target"}, [][]string{
		row("Building a one-file patch, beside its clean build", oneMore, clean.cpu, "10x"),
		row(fmt.Sprintf("%d patches and %d PoVs, whole command, beside a fresh build for each pair", len(b.round.patches), len(b.round.povs)),
			ours.cpu, fresh.cpu*time.Duration(pairs)/time.Duration(sample), "100x"),
	}) + fmt.Sprintf(`
The project is libpng, from its Debian source package, with %d bugs planted in %s. Its build.sh runs autoreconf, configure, make clean and make.
First row: the mean of %d patches that come after the round, each with its sandboxes and the check of its harness, less the cost of a command that runs no job.
Second row: from an empty data folder, in %s. The rules asked for %d jobs. The baseline is scaled up from %d of the %d pairs, and has no sandbox.
The standings are those of the verdicts that the patches were written to get. CPU covers the whole process tree.
Machine: %s.
`, plantedBugs, libpngFile, latePatches, seconds(ours.wall), jobs, sample, pairs, machine()), nil
}

// oneMoreBuild scores a second round of the same task, whose patches have no result and meet no PoV.
func (b patchBench) oneMoreBuild(ctx context.Context) (time.Duration, error) {
	fmt.Fprintln(os.Stderr, "more patches")
	late := openRound("late", b.round.subject)
	for i := range latePatches {
		patch := late.addPatch(i%plantedBugs, fieldSize-1)
		late.event(fmt.Sprint("team-", i), "patch_submission", 60, fmt.Sprintf(`"patch_id":"late-%d","status":"accepted","patch_sha256":"@%s"`, i, patch))
	}
	if err := late.write(ctx, b.dir); err != nil {
		return 0, err
	}
	first, _, err := b.score(ctx, "ours", "--objects", filepath.Join(b.dir, "objects"))
	if err != nil {
		return 0, err
	}
	again, _, err := b.score(ctx, "ours", "--objects", filepath.Join(b.dir, "objects"))
	if err != nil {
		return 0, err
	}
	built, err := b.count(ctx, "label LIKE 'validate patch late-%' AND status = 'passed'")
	if err == nil && built != latePatches {
		err = fmt.Errorf("%d of the %d late patches were built", built, latePatches)
	}
	return (first.cpu - again.cpu) / latePatches, err
}

// count returns how many of Scoreline's evaluations meet a condition.
func (b patchBench) count(ctx context.Context, condition string) (int, error) {
	_, table, err := measure(ctx, b.bin, "--data", filepath.Join(b.dir, "ours"), "--format", "csv", "sql", "SELECT count() FROM evaluations WHERE "+condition)
	if err != nil {
		return 0, err
	}
	_, figure, _ := strings.Cut(strings.TrimSpace(string(table)), "\n")
	return strconv.Atoi(figure)
}
