package testlog

import (
	"fmt"
	"strings"
)

// Parser names a log format. It is the harness's name without "parse_log_", and may be stored.
type Parser string

// Pytest reads the summary of `pytest -rA`.
const Pytest Parser = "pytest"

// A format adds the tests of a log, whose lines end in "\n", to found.
type format func(log string, found Statuses)

var formats = map[Parser]format{
	Pytest:           pytestFirstWord(func(name string) string { return name }),
	"pytest_options": pytestFirstWord(shortenPathParameter),
	"matplotlib":     pytestFirstWord(mouseButtons.Replace),
	"pytest_v2":      pytestWholeName,
	"seaborn":        seaborn,
	"django":         django,
	"sympy":          sympy,
}

// users lists, for each format, the other names that data sets have for it, and the repositories that use it.
var users = map[Parser]string{
	Pytest: `astroid flask marshmallow pvlib pyvista sqlfluff xarray marshmallow-code/marshmallow pallets/flask pvlib/pvlib-python
		pydata/xarray pylint-dev/astroid pytest-dev/pytest pyvista/pyvista sqlfluff/sqlfluff`,
	"pytest_options": "pydicom pylint requests psf/requests pydicom/pydicom pylint-dev/pylint",
	"pytest_v2":      "astropy scikit sphinx astropy/astropy scikit-learn/scikit-learn sphinx-doc/sphinx",
	"matplotlib":     "matplotlib/matplotlib",
	"seaborn":        "mwaskom/seaborn",
	"django":         "django/django",
	"sympy":          "sympy/sympy",
}

var known = func() map[string]Parser {
	all := map[string]Parser{}
	for parser := range formats {
		all[string(parser)] = parser
		for user := range strings.FieldsSeq(users[parser]) {
			all[user] = parser
		}
	}
	return all
}()

// Instance holds the fields of a data set's instance that decide how its log is read. Any may be empty.
type Instance struct {
	ID        string
	Repo      string
	Version   string
	LogParser string
}

// Find returns the parser that the instance names or, if it names none, the one of its repository.
func Find(in Instance) (Parser, error) {
	name := strings.TrimPrefix(in.LogParser, "parse_log_")
	if in.LogParser == "" {
		name = strings.ToLower(in.Repo)
	}
	if parser, ok := known[name]; ok {
		return parser, nil
	}
	if in.LogParser == "" {
		return "", fmt.Errorf("the log format of repo %q is not known: give the instance a log_parser, such as parse_log_pytest", in.Repo)
	}
	return "", fmt.Errorf("log_parser %q is not supported", in.LogParser)
}
