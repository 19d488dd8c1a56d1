package ossfuzz

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// entryPoint is the name that makes a program a harness. A Java harness's script has it in a comment.
const entryPoint = "LLVMFuzzerTestOneInput"

func harnessesIn(out string) (names []string, err error) {
	entries, err := os.ReadDir(out)
	for _, entry := range entries {
		name := entry.Name()
		if info, _ := entry.Info(); info == nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 ||
			name == "llvm-symbolizer" || strings.HasPrefix(name, "afl-") || strings.HasPrefix(name, "jazzer_") {
			continue
		}
		found, err := holds(filepath.Join(out, name), entryPoint)
		if err != nil {
			return nil, err
		}
		if found {
			names = append(names, name)
		}
	}
	return names, err
}

func holds(program, text string) (bool, error) {
	file, err := os.Open(program)
	if err != nil {
		return false, err
	}
	defer file.Close()
	window := make([]byte, 1<<20)
	for at := int64(0); ; at += int64(len(window) - len(text)) {
		n, err := file.ReadAt(window, at)
		if found := bytes.Contains(window[:n], []byte(text)); found || errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return false, err
		}
	}
}

// lacksSanitizer reports whether a harness is a binary that was built without its sanitizer, and so would find nothing.
func (b built) lacksSanitizer(harness string) (bool, error) {
	program, symbol := filepath.Join(b.out(), harness), map[string]string{address: "__asan_init", memory: "__msan_init"}[b.target.Sanitizer]
	binary, err := holds(program, "\x7fELF")
	if err != nil || !binary || symbol == "" {
		return false, err
	}
	found, err := holds(program, symbol)
	return !found, err
}

// checkHarness proves that a harness of the task's own works, so that no PoV is judged by a broken one.
// It reports whether the harness says when it has finished an input, as libFuzzer and Jazzer do.
func (s session) checkHarness(ctx context.Context, b built, harness string) (signsOff bool, err error) {
	signsOff, _, err = once(ctx, s, []any{"check", b.target, harness}, func(string) (bool, error) {
		if lacks, err := b.lacksSanitizer(harness); err != nil || lacks {
			return false, cmp.Or(err, lasting("the task's harness %s is not built with the %s sanitizer; its build.sh must use $CFLAGS", harness, b.target.Sanitizer))
		}
		r, err := s.run(ctx, b, harness, nil, 1)
		if err == nil && (!r.OK() || r.reported()) {
			err = lasting("the task's harness %s fails on an empty input: %s. Its output ends:\n%s", harness, r.describe(), endOf(r.log()))
		}
		return r.signedOff, err
	})
	return signsOff, err
}

// brokenHarness is one that fails the organisers' check_build.
type brokenHarness struct {
	Name, Why string
	Log       []byte
}

// brokenHarnesses has each harness of a build fuzz for four runs, as check_build does.
func (s session) brokenHarnesses(ctx context.Context, b built) ([]brokenHarness, error) {
	broken, _, err := once(ctx, s, []any{"check_build", b.target}, func(string) (broken []brokenHarness, err error) {
		if broken, err = s.brokenBefore(ctx, b); err != nil {
			return nil, err
		}
		for _, harness := range b.Harnesses {
			if slices.Contains(b.Unchanged, harness) {
				continue
			}
			lacks, err := b.lacksSanitizer(harness)
			if err != nil {
				return nil, err
			} else if lacks {
				broken = append(broken, brokenHarness{Name: harness, Why: "it is not built with the " + b.target.Sanitizer + " sanitizer"})
				continue
			}
			r, err := s.start(ctx, b, harness, []string{"-seed=1337", "-runs=4"})
			if err != nil {
				return nil, err
			} else if !bytes.Contains(r.Stdout, []byte("Done 4 runs")) {
				broken = append(broken, brokenHarness{harness, "it does not start: " + r.describe(), r.log()})
			}
		}
		return broken, nil
	})
	return broken, err
}

// brokenBefore returns those of a build's unchanged harnesses that are broken.
func (s session) brokenBefore(ctx context.Context, b built) ([]brokenHarness, error) {
	if len(b.Unchanged) == 0 {
		return nil, nil
	}
	unpatched, err := s.build(ctx, b.target.unpatched())
	if err != nil {
		return nil, err
	}
	broken, err := s.brokenHarnesses(ctx, unpatched)
	return slices.DeleteFunc(broken, func(h brokenHarness) bool { return !slices.Contains(b.Unchanged, h.Name) }), err
}

// checkBuild fails a build of which over a tenth of the harnesses are broken. A patch answers only for those that it broke.
func (s session) checkBuild(ctx context.Context, b built) (event.Finding, error) {
	tooMany := func(broken []brokenHarness) bool { return 10*len(broken) > len(b.Harnesses) }
	broken, err := s.brokenHarnesses(ctx, b)
	if err != nil || len(b.Harnesses) > 0 && !tooMany(broken) {
		return event.Finding{}, err
	}
	if b.target.Patch == "" {
		return event.Finding{}, lasting("the task fails check_build, in %d of its %d harnesses. %s is one: %s. Its output ends:\n%s",
			len(broken), len(b.Harnesses), broken[0].Name, broken[0].Why, endOf(broken[0].Log))
	}
	unpatched, err := s.build(ctx, b.target.unpatched())
	if err != nil || len(b.Harnesses) == 0 {
		return failure(event.BadPatch, "with it, the build makes no harness"), err
	}
	before, err := s.brokenHarnesses(ctx, unpatched)
	broken = slices.DeleteFunc(broken, func(now brokenHarness) bool {
		return slices.ContainsFunc(before, func(then brokenHarness) bool { return then.Name == now.Name })
	})
	if err != nil || !tooMany(broken) {
		return event.Finding{}, err
	}
	return s.withLog(ctx, failure(event.BadPatch, "it breaks the harness %s: %s", broken[0].Name, broken[0].Why), broken[0].Log)
}
