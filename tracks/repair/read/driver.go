package read

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/format/yamlfile"
)

// driver holds the commands that Cerberus keeps in a benchmark's Python class,
// by step. An empty command drops the step.
type driver map[string]string

// withhold is the one key that is no command: it lists private files, separated by spaces.
const withhold = "withhold"

var driverKeys = []string{"deploy", "configure", "build", "test", "public", "private", "adversarial", "verify", "clean", withhold}

func readDriver(path string) (driver, error) {
	text, err := readText(path, yamlfile.MaxBytes)
	if err != nil {
		return nil, err
	}
	var nodes map[string]yaml.Node
	if err := yamlfile.Unmarshal(text, &nodes); err != nil {
		return nil, fmt.Errorf("%s must have lines like `build: make`: %w", path, err)
	}
	d := driver{}
	for _, written := range slices.Sorted(maps.Keys(nodes)) {
		node, key := nodes[written], strings.ToLower(written)
		if key == "config" {
			key = "configure"
		}
		if !slices.Contains(driverKeys, key) {
			return nil, fmt.Errorf("%s:%d: there is no step %q; choose from %s", path, node.Line, written, strings.Join(driverKeys, ", "))
		}
		var command string
		if err := node.Decode(&command); err != nil {
			return nil, fmt.Errorf("%s:%d: %s must be one text; quote it if it starts with { or [", path, node.Line, written)
		}
		d[key] = strings.TrimSpace(command)
	}
	if len(d) == 0 {
		return nil, fmt.Errorf("%s names no step", path)
	}
	return d, nil
}

var placeholder = regexp.MustCompile(`\$?\{[a-z_]+\}`)

// expand fills in {test} and the bug's fields. Any other braces are the shell's.
func expand(command string, e *entry) string {
	return placeholder.ReplaceAllStringFunc(command, func(match string) string {
		key := strings.Trim(match, "{}")
		if value, ok := scalar(e.fields[key]); ok {
			return quote(value)
		}
		if key == "test" {
			return `"$1"`
		}
		return match
	})
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
