package testlog

import (
	"slices"
	"strings"
)

// Command is a test run, to be started in the root of the repository.
type Command struct {
	// Env holds NAME=value pairs to add to the environment.
	Env []string
	// Args is the program and its arguments, unquoted.
	Args []string
}

// runners holds the repositories whose tests are not run with `pytest -rA`. A key may end in "@version".
var runners = map[string]string{
	"astropy/astropy@0.1": oldAstropy,
	"astropy/astropy@0.2": oldAstropy,
	"astropy/astropy@0.3": oldAstropy,
	"astropy/astropy@0.4": oldAstropy,
	"astropy/astropy@1.1": oldAstropy,
	"astropy/astropy@1.2": oldAstropy,
	"astropy/astropy@1.3": oldAstropy,
	"django/django":       "./tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1",
	"django/django@1.9":   "./tests/runtests.py --verbosity 2",
	"mwaskom/seaborn":     "pytest --no-header -rA",
	"sphinx-doc/sphinx":   "tox --current-env -epy39 -v --",
	"sympy/sympy":         "bin/test -C --verbose",
}

const oldAstropy = "pytest -rA -vv -o console_output_style=classic --tb=no"

var environments = map[string][]string{
	// Some of Django's test names are not ASCII. The harness generates en_US.UTF-8 for them, which a host may lack.
	"django/django": {"LC_ALL=C.UTF-8", "PYTHONIOENCODING=utf8"},
	// The harness writes -rA into tox.ini when it builds the image, so a clone lacks it.
	"sphinx-doc/sphinx": {"PYTEST_ADDOPTS=-rA"},
	"sympy/sympy":       {"PYTHONWARNINGS=ignore::UserWarning,ignore::SyntaxWarning"},
}

var dataSuffixes = []string{"csv", ".jpeg", ".jpg", ".json", ".md", ".pkl", ".png", ".toml", ".txt", ".yaml", ".yml"}

// HarnessCommand returns what the harness runs for an instance that has no eval_script. testFiles are the paths that its
// test_patch leaves behind, in that patch's order. It returns false unless repo is one of the harness's Python repositories.
func HarnessCommand(repo, version string, testFiles []string) (Command, bool) {
	repo = strings.ToLower(repo)
	if !strings.Contains(repo, "/") || !slices.Contains(pythonParsers, known[repo]) {
		return Command{}, false
	}
	runner := "pytest -rA"
	for _, key := range []string{repo, repo + "@" + version} {
		if special, ok := runners[key]; ok {
			runner = special
		}
	}
	args := strings.Fields(runner)
	for _, file := range testFiles {
		if slices.ContainsFunc(dataSuffixes, func(suffix string) bool { return strings.HasSuffix(file, suffix) }) {
			continue
		}
		if repo == "django/django" {
			module := strings.TrimPrefix(strings.TrimSuffix(file, ".py"), "tests/")
			file = strings.ReplaceAll(module, "/", ".")
		}
		args = append(args, file)
	}
	return Command{Env: slices.Clone(environments[repo]), Args: args}, true
}
