package memcheck

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/scoreline/scoreline/internal/labevent"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// Resolve turns "auto", "sanitizers", "valgrind" or "off" into a proved checker
// for a family. A family other than "c" and "c++" gets Off.
func Resolve(ctx context.Context, box *sandbox.Sandbox, mode, family string) (labevent.Checker, error) {
	switch {
	case mode != "auto" && mode != labevent.Sanitizers && mode != labevent.Valgrind && mode != labevent.Off:
		return labevent.Checker{}, fmt.Errorf("there is no memory checker %q: choose auto, sanitizers, valgrind or off", mode)
	case mode == labevent.Off || family != "c" && family != "c++":
		return labevent.Checker{Mode: labevent.Off}, nil
	case mode == labevent.Sanitizers:
		return resolveSanitizers(ctx, box.Run, family)
	}
	var quicker error
	if mode == "auto" && family == "c" {
		checker, err := resolveSanitizers(ctx, box.Run, family)
		if quicker = err; !errors.Is(err, errUnusable) {
			return checker, err
		}
	}
	k, err := proved(ctx, box.Run, valgrind, usualCompiler(family))
	if err != nil {
		return labevent.Checker{}, fmt.Errorf("no complete memory checker can be used; install one, or turn memory checks off:\n%w", errors.Join(quicker, err))
	}
	return labevent.Checker{Mode: labevent.Valgrind, Toolchain: k.version}, nil
}

func resolveSanitizers(ctx context.Context, run runner, family string) (labevent.Checker, error) {
	address, err := proved(ctx, run, asan, usualCompiler(family))
	if err != nil {
		return labevent.Checker{}, err
	}
	checker := labevent.Checker{Mode: labevent.Sanitizers, Toolchain: "ASan and LSan of " + address.version + "; "}
	if family == "c" {
		memory, err := proved(ctx, run, msan, msanCompiler)
		if err != nil {
			return labevent.Checker{}, err
		}
		checker.Toolchain += "MSan of " + memory.version
		return checker, nil
	}
	switch k, err := proved(ctx, run, valgrind, usualCompiler(family)); {
	case errors.Is(err, errUnusable):
		checker.Toolchain += "no check for uninitialised reads, which in C++ needs valgrind"
	case err != nil:
		return labevent.Checker{}, err
	default:
		checker.Toolchain += k.version + " for uninitialised reads"
	}
	return checker, nil
}

// usualCompiler stands in for the assignment's, which Check proves if it is another.
func usualCompiler(family string) string {
	gnu, llvm := "gcc", "clang"
	if family == "c++" {
		gnu, llvm = "g++", "clang++"
	}
	if _, err := exec.LookPath(gnu); err != nil {
		return llvm
	}
	return gnu
}
