package read

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/testlog"
)

// verbatim returns a string with the space around it, which a diff needs.
func (f fields) verbatim(key string) string {
	text, _ := f[key].(string)
	return text
}

// tests reads an array of ids, or one in a string. Ids hold commas, so those part nothing.
func (f fields) tests(key string) ([]string, error) {
	text, isText := scalar(f[key])
	if _, isArray := f[key].([]any); !isArray && f[key] != nil && (!isText || text != "" && (text[0] != '[' || !json.Valid([]byte(text)))) {
		return nil, fmt.Errorf("%s must be a JSON array, or a string that holds one", strings.ToUpper(key))
	}
	return f.list(key)
}

// suite works out how an instance is tested. cloned means that its repository is not an image's own.
func (e *entry) suite(cloned bool) (event.Suite, error) {
	s := event.Suite{Script: e.verbatim("eval_script"), TestPatch: e.verbatim("test_patch")}
	s.FailToPass, _ = e.tests("fail_to_pass") // newInstance has checked both
	s.PassToPass, _ = e.tests("pass_to_pass")
	if len(s.FailToPass) == 0 {
		return s, errors.New("its FAIL_TO_PASS is empty, so nothing can show that a patch fixes it")
	}
	showsBug := map[string]bool{}
	for _, id := range s.FailToPass {
		showsBug[id] = true
	}
	s.PassToPass = slices.DeleteFunc(s.PassToPass, func(id string) bool { return showsBug[id] })
	before, after := namedFiles(s.TestPatch)
	s.TestFiles = tidy(slices.Concat(before, after))

	evalType, err := testlog.FindEvalType(e.text("eval_type"), e.subject)
	if err != nil {
		return s, err
	}
	parser, err := testlog.Find(testlog.Instance{ID: e.task, Repo: e.subject, Version: e.text("version"), LogParser: e.text("log_parser")})
	if e.text("eval_script") == "" {
		s.Script = ""
		forPytest := slices.ContainsFunc(s.FailToPass, pytestID.MatchString)
		switch command, known := testlog.HarnessCommand(e.subject, e.text("version"), after); {
		case known && (!cloned || !forPytest):
			s.Command, s.Env = command.Args, command.Env
		case !forPytest:
			return s, fmt.Errorf("its tests, such as %q, are not named as pytest names them, and the runner of %q is not known; give it an eval_script and a log_parser", s.FailToPass[0], e.subject)
		case e.text("log_parser") == "" && !known:
			parser, err = testlog.Pytest, nil
		}
	}
	s.Parser, s.EvalType = string(parser), string(evalType)
	return s, err
}

var (
	pytestID   = regexp.MustCompile(`^[^\s:]+\.\w+::`)
	fileHeader = regexp.MustCompile(`(?m)^--- ([^\t\r\n]+).*\n\+\+\+ ([^\t\r\n]+)|^rename from ([^\r\n]+)\r?\nrename to ([^\r\n]+)|^diff --git a/(\S+) b/(\S+)\r?\nnew file`)
)

// namedFiles lists the paths on the old and on the new side of a git diff, in its order.
func namedFiles(diff string) (before, after []string) {
	add := func(names []string, header, prefix, bare string) []string {
		name := cmp.Or(header, bare)
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		if header != "" {
			name = strings.TrimPrefix(name, prefix)
		}
		if name == "/dev/null" || slices.Contains(names, name) {
			return names
		}
		return append(names, name)
	}
	for _, m := range fileHeader.FindAllStringSubmatch(diff, maxTestFiles) {
		before, after = add(before, m[1], "a/", m[3]+m[5]), add(after, m[2], "b/", m[4]+m[6])
	}
	return before, after
}

const maxTestFiles = 20_000

// image is the one that the instance names, or else the one that the harness publishes for it.
func (e *entry) image() string {
	return cmp.Or(e.text("image"), "swebench/sweb.eval.x86_64."+strings.ReplaceAll(strings.ToLower(e.task), "__", "_1776_")+":latest")
}
