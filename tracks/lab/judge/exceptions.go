package judge

import (
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/sources"
)

// death is how a runtime ends a program with an uncaught exception.
type death struct {
	// report matches what it prints, and its groups describe the exception.
	report *regexp.Regexp
	// statuses are those that it exits with. Without any, all but 0 count.
	statuses []int
	// onStdout says that the report may be in the program's output.
	onStdout bool
}

var deaths = map[string]death{
	sources.CPP: {report: regexp.MustCompile(`terminate called after throwing an instance of '(.*)'(?:\n +what\(\)(:) ( .*))?`)},
	sources.Java: {
		report:   regexp.MustCompile(`(?m)^(?:Exception in thread "main" )?([\pL\pN_.$]+(?:: .*)?)\n(?:[^\t\n].*\n)*?\tat `),
		statuses: []int{1},
	},
	sources.Python: {
		report:   regexp.MustCompile(`(?:Traceback \(most recent call last\):|  File ".*", line \d+.*)\n(?: .*\n)*(\S.*)`),
		statuses: []int{1},
	},
	sources.PHP: {report: regexp.MustCompile(`(?:Fatal|Parse) error: +(?:Uncaught )?(.+)`), statuses: []int{255}, onStdout: true},
	sources.Pascal: {
		report:   regexp.MustCompile(`(Runtime error \d+) at \$|An unhandled exception occurred at \$\w+ ?:\n(.+)`),
		onStdout: true,
	},
	sources.JavaScript: {report: regexp.MustCompile(`(?m)(?:^ *\^+\n+(.+)\n(?s:.*))?^Node\.js v\d+\.\S+\n\z`)},
	sources.Go:         {report: regexp.MustCompile(`((?:panic|fatal error): .*)\n(?s:.*?)\n(?:goroutine \d+ |runtime stack:)`), statuses: []int{2}},
	sources.Rust:       {report: regexp.MustCompile(`thread '.*'(?: \(\d+\))? (panicked at .*?)(?:(:)(\n.*))?\n`), statuses: []int{101}},
}

// uncaught describes the exception that ended a process, or gives "".
func uncaught(language event.Language, exit sandbox.Exit) string {
	dialect := sources.Dialect(language)
	how := deaths[dialect]
	ended := exit.Code > 0 && (how.statuses == nil || slices.Contains(how.statuses, exit.Code))
	if language.Crash != "" {
		report, _ := regexp.Compile(language.Crash) // the policy's reader has checked it
		how, ended = death{report: report}, exit.Code > 0
	} else if dialect == sources.CPP {
		ended = exit.Signal == syscall.SIGABRT
	}
	if how.report == nil || !ended {
		return ""
	}
	matches := how.report.FindAllStringSubmatch(string(exit.Stderr), -1)
	if matches == nil && how.onStdout {
		matches = how.report.FindAllStringSubmatch(string(exit.Stdout), -1)
	}
	if matches == nil {
		return ""
	}
	last := matches[len(matches)-1]
	if described := strings.Join(last[1:], ""); described != "" {
		return described
	}
	return last[0]
}
