package memcheck

import (
	"context"
	"errors"
	"fmt"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Resolve turns "auto", "sanitizers", "valgrind" or "off" into a proved checker
// for a family, in an image or, with the zero one, on the host.
// A family other than "c" and "c++" gets Off.
func Resolve(ctx context.Context, box *sandbox.Sandbox, image sandbox.Image, mode, family string) (event.Checker, error) {
	m := machine{box.In(image).Run, image.Dir}
	switch {
	case mode != "auto" && mode != event.Sanitizers && mode != event.Valgrind && mode != event.Off:
		return event.Checker{}, fmt.Errorf("there is no memory checker %q: choose auto, sanitizers, valgrind or off", mode)
	case mode == event.Off || family != "c" && family != "c++":
		return event.Checker{Mode: event.Off}, nil
	case mode == event.Sanitizers:
		return m.resolveSanitizers(ctx, family)
	}
	var quicker error
	if mode == "auto" && family == "c" {
		checker, err := m.resolveSanitizers(ctx, family)
		if quicker = err; !errors.Is(err, errUnusable) {
			return checker, err
		}
	}
	k, err := m.proved(ctx, valgrind, m.usualCompiler(ctx, family))
	if err != nil {
		return event.Checker{}, fmt.Errorf("no complete memory checker can be used; install one, or turn memory checks off:\n%w", errors.Join(quicker, err))
	}
	return event.Checker{Mode: event.Valgrind, Toolchain: k.version}, nil
}

func (m machine) resolveSanitizers(ctx context.Context, family string) (event.Checker, error) {
	address, err := m.proved(ctx, asan, m.usualCompiler(ctx, family))
	if err != nil {
		return event.Checker{}, err
	}
	checker := event.Checker{Mode: event.Sanitizers, Toolchain: "ASan and LSan of " + address.version + "; "}
	if family == "c" {
		memory, err := m.proved(ctx, msan, msanCompiler)
		if err != nil {
			return event.Checker{}, err
		}
		checker.Toolchain += "MSan of " + memory.version
		return checker, nil
	}
	switch k, err := m.proved(ctx, valgrind, m.usualCompiler(ctx, family)); {
	case errors.Is(err, errUnusable):
		checker.Toolchain += "no check for uninitialised reads, which in C++ needs valgrind"
	case err != nil:
		return event.Checker{}, err
	default:
		checker.Toolchain += k.version + " for uninitialised reads"
	}
	return checker, nil
}

// usualCompiler stands in for the assignment's, which Check proves if it is another.
func (m machine) usualCompiler(ctx context.Context, family string) string {
	gnu, llvm := "gcc", "clang"
	if family == "c++" {
		gnu, llvm = "g++", "clang++"
	}
	if _, err := m.run.command(ctx, nil, "sh", "-c", `command -v "$0"`, gnu); err != nil {
		return llvm
	}
	return gnu
}
