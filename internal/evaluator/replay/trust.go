package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// probeLine changes a program's bytes, and draws no warning in C or C++.
const probeLine = "\nstatic const char replay_probe[] __attribute__((used)) = \"replay probe\";\n"

// So many sources are weighed as the probe's place, and so many of the best are tried.
const (
	weighedProbes = 64
	triedProbes   = 3
)

// Trust returns nil if a replay has matched a clean build, and tries that unless it has been tried.
// The edit is ours, so no patch has a say in how others are built.
func (b Build) Trust(ctx context.Context, work *evaluator.Work) error {
	r, err := load(b.Dir)
	if err != nil {
		return err
	}
	return b.trust(ctx, work, r)
}

func (b Build) trust(ctx context.Context, work *evaluator.Work, r *recording) error {
	dir, err := work.Shared(ctx, []any{"trust a replay", r.ID, b.Sources, b.Products}, func(dir string) error {
		err := b.prove(ctx, work, r)
		if errors.Is(err, ErrCannot) {
			return os.WriteFile(filepath.Join(dir, refusalFile), []byte(Reason(err)), 0o600)
		}
		return err
	})
	if err != nil {
		return err
	}
	return refusalIn(dir)
}

type probe struct {
	change unidiff.Change
	plan   *plan
}

func (b Build) prove(ctx context.Context, work *evaluator.Work, r *recording) error {
	for _, probe := range b.probes(r) {
		fast, err := b.run(ctx, work, probe.plan)
		if errors.Is(err, ErrCannot) {
			continue
		} else if err != nil {
			return err
		}
		return b.compare(ctx, work, probe.change, fast)
	}
	return cannot("no trial edit could be replayed")
}

// probes returns the edits to try, those that reach the most steps and the fewest observed files first.
func (b Build) probes(r *recording) (probes []probe) {
	var names []string
	for id, v := range r.Versions {
		if under(v.Origin, b.Sources) && !v.Observed && r.base(v.Origin) == state(id) && slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, path.Ext(v.Origin)) {
			names = append(names, v.Origin)
		}
	}
	slices.Sort(names)
	for i := 0; i < len(names); i += 1 + len(names)/weighedProbes {
		content, unread := os.ReadFile(r.onHost(names[i]))
		info, err := os.Lstat(r.onHost(names[i]))
		if unread != nil || err != nil {
			continue
		}
		change := unidiff.Change{Path: names[i][len(b.Sources)+1:], Content: append(content, probeLine...), Executable: info.Mode()&0o100 != 0}
		p, err := b.plan(r, []unidiff.Change{change})
		if err == nil && slices.ContainsFunc(p.remade, func(name string) bool { return name != names[i] && b.isProduct(name) }) {
			probes = append(probes, probe{change, p})
		}
	}
	slices.SortStableFunc(probes, func(a, b probe) int {
		return cmp.Or(a.plan.observed-b.plan.observed, len(b.plan.runs)-len(a.plan.runs), len(a.change.Content)-len(b.change.Content))
	})
	return probes[:min(len(probes), triedProbes)]
}

func (b Build) isProduct(name string) bool {
	return slices.ContainsFunc(b.Products, func(dir string) bool { return under(name, dir) })
}

func (b Build) compare(ctx context.Context, work *evaluator.Work, change unidiff.Change, fast *Tree) error {
	spec, err := b.Clean([]unidiff.Change{change})
	if err != nil {
		return err
	}
	result, err := work.Run(ctx, spec)
	if err != nil {
		return err
	} else if !result.Exits[0].OK() {
		return cannot("a trial edit does not build")
	}
	want, err := b.Binaries(spec.Mounts)
	if err != nil {
		return err
	}
	got, err := b.Binaries(fast.Mounts)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if want[name] != got[name] {
			return cannot("%s differed from a clean build's after a trial edit", name)
		}
	}
	if !slices.ContainsFunc(fast.Remade, func(name string) bool { return got[name] != "" }) {
		return cannot("a trial edit reached no program")
	}
	return nil
}

// Binaries hashes the products' ELF files. Others, such as logs and archives, may hold the time of day.
func (b Build) Binaries(mounts []sandbox.Mount) (map[string]string, error) {
	hashes := map[string]string{}
	for _, m := range mounts {
		if !m.Writable || !b.isProduct(m.Target) {
			continue
		}
		err := m.Visit(func(dir string) error {
			return filepath.WalkDir(dir, func(host string, d fs.DirEntry, err error) error {
				if err == nil && d.Type().IsRegular() {
					hashes[m.Target+strings.TrimPrefix(host, dir)], err = hashBinary(host)
				}
				return err
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return hashes, nil
}

func hashBinary(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var magic [4]byte
	if size, _ := io.ReadFull(file, magic[:]); string(magic[:size]) != "\x7fELF" {
		return "", nil
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), err
}
