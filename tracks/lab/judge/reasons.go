package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"syscall"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox"
)

var (
	outOfMemory = regexp.MustCompile(`^(std::bad_alloc|java\.lang\.OutOfMemoryError|MemoryError|Allowed memory size)\b`)

	signalCauses = map[syscall.Signal]string{
		syscall.SIGSEGV: "a null or stray pointer, an index out of range, or recursion without end",
		syscall.SIGBUS:  "a stray pointer",
		syscall.SIGFPE:  "most often an integer division by zero",
		syscall.SIGILL:  "most often a function that ends without returning its value",
		syscall.SIGPIPE: "a write to a pipe or socket that nobody reads",
	}
)

// signalCause suggests what raised a signal. Before an abort, the C library says it better.
func signalCause(exit sandbox.Exit) string {
	if exit.Signal == syscall.SIGABRT {
		return lastLine(exit.Stderr)
	}
	return signalCauses[exit.Signal]
}

// after puts a separator before a text that is not empty.
func after(separator, text string) string {
	if text == "" {
		return ""
	}
	return separator + text
}

// roughly gives a limit, or what was used if the limit is the sandbox's default.
func roughly(limit, used time.Duration) string {
	return fmt.Sprintf("%g s", cmp.Or(limit, used.Truncate(time.Second)).Seconds())
}

func size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}

func memoryLimit(bytes int64) string {
	if bytes == 0 {
		return "it may have"
	}
	return size(bytes)
}
