// Package judge builds and tests the bugs of a benchmark in Cerberus's layout,
// and the patches for them.
package judge

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/judge/testbed"
)

// Evaluators returns one for each kind of job that the repair track asks for.
func Evaluators() []evaluator.Evaluator {
	return append(testbed.Evaluators(enter),
		evaluator.Handle(event.JobCheck, check),
		evaluator.Handle(event.JobApply, apply),
		evaluator.Handle(event.JobTrial, trial),
	)
}

// Toolchain returns a text that changes when a compiler, build tool or
// interpreter is installed or replaced in rootFS, or on the host if that is empty.
func Toolchain(rootFS string) string {
	names, stat := []string{}, os.Stat
	if rootFS != "" {
		// An image's links lead into the image, so they cannot be followed from here.
		names, stat = []string{"var/lib/dpkg/status", "lib/apk/db/installed"}, os.Lstat
	}
	for _, tool := range []string{"bash", "cc", "gcc", "g++", "clang", "make", "cmake", "python", "python3", "pytest", "java", "javac", "mvn"} {
		names = append(names, "usr/local/bin/"+tool, "usr/bin/"+tool)
	}
	sum := sha256.New()
	for _, name := range names {
		if info, err := stat(filepath.Join("/", rootFS, name)); err == nil {
			fmt.Fprintln(sum, name, info.Size())
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
