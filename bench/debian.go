package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// debianSource unpacks a source package at target, with the distribution's patches. It asks the
// archive from which this machine takes its packages, and leaves apt's own state alone.
func debianSource(ctx context.Context, name, target string) (err error) {
	dir, err := os.MkdirTemp("", "scoreline-apt-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	run := func(program string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		return string(output), err
	}
	listed, err := run("apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main", "Identifier: Packages", "Component: main", "Label: Debian")
	if err != nil {
		return err
	}
	if listed == "" {
		return errors.New("apt knows no Debian archive; run `apt-get update` on a Debian system")
	}
	sources := slices.Compact(slices.Sorted(strings.Lines(listed)))
	if err := writeFiles(dir, map[string]string{"sources.list": strings.Join(sources, ""), "lists/partial/.keep": "", "parts/.keep": ""}); err != nil {
		return err
	}
	private := []string{
		"-qq", "-o", "Dir::Etc::SourceList=" + dir + "/sources.list", "-o", "Dir::Etc::SourceParts=" + dir + "/parts",
		"-o", "Dir::State::Lists=" + dir + "/lists", "-o", "Dir::Cache=" + dir,
	}
	for _, args := range [][]string{{"update"}, {"source", "--download-only", name}} {
		if _, err := run("apt-get", slices.Concat(private, args)...); err != nil {
			return err
		}
	}
	descriptions, _ := filepath.Glob(filepath.Join(dir, "*.dsc")) // the pattern is valid
	if len(descriptions) != 1 {
		return fmt.Errorf("apt fetched %d source packages for %s", len(descriptions), name)
	}
	if _, err := run("dpkg-source", "--no-copy", "--extract", descriptions[0], target); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(filepath.Join(target, ".pc")), os.RemoveAll(filepath.Join(target, "debian")))
}
