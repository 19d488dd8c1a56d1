package testlog

import (
	"fmt"
	"slices"
	"strings"
)

// Parser names a log format. It is the harness's name without "parse_log_", and may be stored.
type Parser string

// Pytest reads the summary of `pytest -rA`.
const Pytest Parser = "pytest"

// A format adds the tests of a log, whose lines end in "\n", to found.
type format func(log string, found Statuses)

// duration ends a line that may end in "(12 ms)".
const duration = `(?:\s\(\d+\s*m?s\))?$`

var formats = map[Parser]format{
	Pytest:           pytestFirstWord(func(name string) string { return name }),
	"pytest_options": pytestFirstWord(shortenPathParameter),
	"matplotlib":     pytestFirstWord(mouseButtons.Replace),
	"pytest_v2":      pytestWholeName,
	"seaborn":        seaborn,
	"django":         django,
	"sympy":          sympy,

	"gotest":           perLine(`--- @: (.+) \(.+\)$`, "PASS", "FAIL", "SKIP"),
	"cargo":            perLine(`test\s+(\S+)\s+\.\.\.\s+@$`, "ok", "FAILED", ""),
	"googletest":       perLine(`.*\[\s*@\s*\]\s(.*)\s\(.*\)$`, "OK", "FAILED", ""),
	"jq":               perLine(`@:\s(.+)$`, "PASS", "FAIL", ""),
	"micropython_test": perLine(`@\s+(.+)$`, "pass", "FAIL", "skip"),
	"redis": both(perLine(`\[@\]:\s(.+?)`+duration, "ok", "", "skip|ignore"),
		perLine(`\[@\]:\s(.+?)(?:\s+in\s+\S+)?`+duration, "", "err", "")),
	"doctest": doctest,

	"ant":           perLine(`\[junit\]\s+\[@\]\s+(.*)$`, "PASS", "FAIL|ERR", ""),
	"maven":         maven,
	"gradle_custom": gradle,
	"phpunit":       phpunit,

	"minitest":               perLine(`(.+)\. .*=.*@[^.FE]*$`, `\.`, "F|E", ""),
	"cucumber":               perLine(`(.*) \.+@`, `\.`, "F", ""),
	"ruby_unit":              perLine(`(?:test: )?(.+):\s+@`, `\.`, `[EF]\b`, `O\b`),
	"rspec_transformed_json": perLine(`(.+) - @`, "passed", "failed", ""),

	"jest":        perLine(`@\s+(.+?)\s*`+duration, "✓", "✕", "○"),
	"jest_json":   perLine(`\[@\]\s(.+)$`, "PASSED", "FAILED", ""),
	"carbon":      perLine(`@\s+(.*?)(?:\s\([\d.]+\s?m?s\).*)?$`, "PASS", "FAIL", ""),
	"vitest":      perLine(`@\s(.+?)(?:\s(?:\d+\s*m?s?|\[skipped\]))?$`, "✓", "×", "↓"),
	"tap":         perLine(`@ \d+ (.+)$`, "ok", "not ok", ""),
	"karma":       karma,
	"calypso":     calypso,
	"chart_js":    chartJS,
	"marked":      jasmineFailures,
	"highlightjs": mocha,
}

// users lists, for each format, the other names that data sets have for it, and the repositories and instances that use it.
var users = map[Parser]string{
	Pytest: `astroid flask marshmallow pvlib pyvista sqlfluff xarray marshmallow-code/marshmallow pallets/flask pvlib/pvlib-python
		pydata/xarray pylint-dev/astroid pytest-dev/pytest pyvista/pyvista sqlfluff/sqlfluff`,
	"pytest_options": "pydicom pylint requests psf/requests pydicom/pydicom pylint-dev/pylint",
	"pytest_v2":      "astropy scikit sphinx astropy/astropy scikit-learn/scikit-learn sphinx-doc/sphinx",
	"matplotlib":     "matplotlib/matplotlib",
	"seaborn":        "mwaskom/seaborn",
	"django":         "django/django",
	"sympy":          "sympy/sympy",

	"gotest":           "caddyserver/caddy gin-gonic/gin gohugoio/hugo hashicorp/terraform prometheus/prometheus",
	"cargo":            "astral-sh/ruff burntsushi/ripgrep nushell/nushell sharkdp/bat tokio-rs/axum tokio-rs/tokio uutils/coreutils",
	"googletest":       "fmtlib/fmt",
	"jq":               "jqlang/jq",
	"micropython_test": "micropython/micropython",
	"redis":            "redis/redis valkey-io/valkey",
	"doctest":          "nlohmann/json",

	"ant":           "projectlombok/lombok",
	"maven":         "apache/druid google/gson javaparser/javaparser",
	"gradle_custom": "apache/lucene reactivex/rxjava",
	"phpunit":       "briannesbitt/carbon laravel/framework php-cs-fixer/php-cs-fixer phpoffice/phpspreadsheet",

	"minitest":               "jekyll__jekyll-8047 jekyll__jekyll-8167 jekyll__jekyll-9141",
	"cucumber":               "jekyll__jekyll-8761 jekyll__jekyll-8771",
	"ruby_unit":              "faker-ruby/faker fluent/fluentd",
	"rspec_transformed_json": "fastlane/fastlane jordansissel/fpm rubocop/rubocop",

	"jest":      "babel/babel facebook/docusaurus immutable-js__immutable-js-2006",
	"jest_json": "immutable-js__immutable-js-2005",
	"carbon": `grommet react_pdf carbon-design-system/carbon diegomura/react-pdf grommet/grommet prettier/prettier
		scratchfoundation/scratch-gui`,
	"vitest":      "vuejs/core",
	"tap":         "axios/axios mrdoob/three.js",
	"karma":       "preactjs/preact",
	"calypso":     "automattic/wp-calypso",
	"chart_js":    "chartjs/chart.js",
	"marked":      "markedjs/marked",
	"highlightjs": "highlightjs/highlight.js",
}

// mixed holds the parsers and repositories whose instances differ in their runners.
var mixed = []string{"jekyll", "jekyll/jekyll", "immutable_js", "immutable-js/immutable-js"}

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
	if slices.Contains(mixed, name) {
		name = in.ID
	}
	if parser, ok := known[name]; ok {
		return parser, nil
	}
	if in.LogParser == "" {
		return "", fmt.Errorf("the log format of repo %q is not known: give the instance a log_parser, such as parse_log_pytest", in.Repo)
	}
	return "", fmt.Errorf("log_parser %q is not supported", in.LogParser)
}
