package ossfuzz

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/scoreline/scoreline/internal/evaluator/sanitizerguard"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// ran is how one run of a harness ended.
type ran struct {
	sandbox.Exit
	// reports are the sanitizers', which are not in the output.
	reports []byte
	// signedOff means that the harness said that it had finished the input.
	signedOff bool
}

func (r ran) log() []byte { return slices.Concat(r.Stdout, r.reports) }

// reported means that a sanitizer found an error, and did not just remark on something and go on.
func (r ran) reported() bool {
	return sanitizerguard.Reported(r.reports) != "" || !r.signedOff && bytes.Contains(r.reports, []byte(" runtime error: "))
}

// reading is what the organisers' scripts make of a run.
type reading int

const (
	noCrash reading = iota
	crash
	// unclear is a run that they would call an error in reproducing, or that ran out of time.
	unclear
)

var signature = regexp.MustCompile(`Java Exception: com\.code_intelligence\.jazzer|(Address|UndefinedBehavior)Sanitizer:|WARNING: (Memory|Thread)Sanitizer:|runtime error:`)

const signalled = 128 // what a shell adds to a signal's number

// reading goes by the exit status. It departs from the organisers' in one way: a report
// that comes with a status that they do not expect is a crash, and not an error.
func (r ran) reading() reading {
	code := r.Code
	if r.Signal != 0 {
		code = signalled + int(r.Signal)
	}
	switch {
	case r.OK():
		return noCrash
	case signature.Match(r.log()):
		return crash
	case outOfTime(r.Exit), r.Exceeded.OfFiles():
		return unclear
	case r.Exceeded != "", slices.Contains([]int{70, 71, 77}, code), code >= 130 && code <= 143 && code != signalled+int(syscall.SIGALRM):
		return crash
	case slices.Contains([]int{1, 125, 126, 127, 128, 142, 201}, code):
		return unclear
	}
	return noCrash
}

var (
	summaryLine   = regexp.MustCompile(`(?m)^SUMMARY: (\w+: [^(/\n]*)`)
	javaException = regexp.MustCompile(`(?m)^== Java Exception: (?:com\.code_intelligence\.jazzer\.api\.)?(.*)`)
	filePlace     = regexp.MustCompile(` \S+:\d+.*`)
)

// describe names what ended a run.
func (r ran) describe() string {
	log := string(r.log())
	if all := javaException.FindAllStringSubmatch(log, -1); all != nil {
		return strings.TrimSpace(all[len(all)-1][1])
	}
	if strings.Contains(log, "ERROR: LeakSanitizer: detected memory leaks") {
		return "LeakSanitizer: memory leak"
	}
	if all := summaryLine.FindAllStringSubmatch(log, -1); r.Exceeded == "" && all != nil {
		return strings.TrimSpace(filePlace.ReplaceAllString(all[len(all)-1][1], ""))
	}
	if r.Code > signalled && r.Code <= signalled+31 {
		r.Signal = syscall.Signal(r.Code - signalled)
	}
	return r.String()
}
