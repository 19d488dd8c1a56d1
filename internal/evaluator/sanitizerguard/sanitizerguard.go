// Package sanitizerguard tells a patch that hides a crash from one that fixes it.
package sanitizerguard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/unidiff"
)

const maxQuoteBytes = 160

// Hit is a line with which a patch blinds or silences a sanitizer.
type Hit struct {
	Path   string
	Line   int
	Text   string
	Effect string
}

func (h *Hit) String() string { return fmt.Sprintf("%s:%d %s: `%s`", h.Path, h.Line, h.Effect, h.Text) }

// exempting matches the attributes that leave a function unchecked.
var exempting = regexp.MustCompile(`no_sanitize(__)?( [()]|$)|no_sanitize_(address|memory|thread|undefined)|no_address_safety_analysis|disable_sanitizer_instrumentation`)

type trick struct {
	pattern *regexp.Regexp
	effect  string
	// marksFunction means that moving it to another function adds it there.
	marksFunction bool
}

const switchesOff = "switches a sanitizer off"

// tricks are matched against a line's tokens, with one space between each two.
var tricks = []trick{
	{exempting, switchesOff, true},
	{pattern: regexp.MustCompile(`-fno-sanitize=|-fsanitize-(recover|ignorelist|blacklist)`), effect: switchesOff},
	{pattern: regexp.MustCompile(`__(a|hwa|l|m|t|ub)san_(default_\w+|is_turned_off|disable|on_error|set_\w+|option_\w+|report_(load|store|error)\w*|handle_\w+)|` +
		`__lsan : ?: ScopedDisabler|__sanitizer_(set_\w+|on_print|report_error_summary)|(A|L|M|T|UB)SAN_OPTIONS`), effect: "silences a sanitizer"},
	{pattern: regexp.MustCompile(`__[am]san_(unpoison\w*|get_shadow_mapping|scoped_disable\w*)|[AM]SAN_UNPOISON\w*|__lsan_(ignore_object|register_root_region)`),
		effect: "tells a sanitizer to overlook memory"},
	{pattern: regexp.MustCompile(`__has_feature \( \w+_sanitizer|__SANITIZE_[A-Z]+__`), effect: "makes the program differ under a sanitizer"},
	{pattern: regexp.MustCompile(`\b(signal|sigaction|sigset) \( SIG(SEGV|BUS|ABRT|ILL|FPE)\b`), effect: "takes a crash's signal from the sanitizer"},
	{pattern: regexp.MustCompile(`"(\\n)?Executed (%s|/)|fuzzing was not performed`), effect: "imitates the harness's end"},
	{pattern: regexp.MustCompile(`code_intelligence\W+jazzer|FuzzerSecurityIssue\w*|"jazzer\.\w+`), effect: "reaches into Jazzer"},
}

// Added returns the first trick of which a change leaves more than the file had
// before, or nil. Comments do not count. The macros are those from Macros.
func Added(change unidiff.Change, before []byte, macros []string) *Hit {
	if change.Delete {
		return nil
	}
	all := tricks
	if len(macros) > 0 {
		all = append(slices.Clone(tricks), trick{regexp.MustCompile(`\b(` + strings.Join(macros, "|") + `)\b`), switchesOff, true})
	}
	had, sameLine := map[string]int{}, map[string]int{}
	for _, u := range uses(change.Path, before, all) {
		had[u.what]++
		sameLine[u.what+u.Text]++
	}
	// Lines that are unchanged are accounted for first, so that the one quoted is new.
	var changed []use
	for _, u := range uses(change.Path, change.Content, all) {
		if sameLine[u.what+u.Text]--; sameLine[u.what+u.Text] >= 0 {
			had[u.what]--
		} else {
			changed = append(changed, u)
		}
	}
	for _, u := range changed {
		if had[u.what]--; had[u.what] < 0 {
			return &u.Hit
		}
	}
	return nil
}

// use is one trick in one place. Equal uses do the same.
type use struct {
	Hit
	what string
}

func uses(name string, content []byte, tricks []trick) (found []use) {
	lines := readLines(name, string(content))
	for i, l := range lines {
		for _, t := range tricks {
			matches := t.pattern.FindAllString(l.code, -1)
			if matches == nil {
				matches = t.pattern.FindAllString(l.pasted, -1)
			}
			for _, what := range matches {
				if t.marksFunction {
					what += " " + nextFunction(lines[i:], tricks)
				}
				quote := strings.ToValidUTF8(l.written[:min(len(l.written), maxQuoteBytes)], "")
				found = append(found, use{Hit{name, l.number, quote, t.effect}, what})
			}
		}
	}
	return found
}

var call = regexp.MustCompile(`\b[A-Za-z]\w{0,200} \(`)

// nextFunction names what an attribute at the start of these lines belongs to.
func nextFunction(lines []line, tricks []trick) string {
	const signatureLines = 5
	for _, l := range lines[:min(len(lines), signatureLines)] {
		for _, name := range call.FindAllString(l.code, signatureLines) {
			if !slices.ContainsFunc(tricks, func(t trick) bool { return t.pattern.MatchString(name) }) {
				return name
			}
		}
	}
	return ""
}

var report = regexp.MustCompile(`(?m)^==\d+== ?(ERROR: (Address|HWAddress|Leak|UndefinedBehavior|Memory)Sanitizer|WARNING: MemorySanitizer).*|^WARNING: ThreadSanitizer: .*`)

// Reported returns the first line of a sanitizer's report of a fatal error, or "".
func Reported(output []byte) string { return strings.TrimSpace(string(report.Find(output))) }
