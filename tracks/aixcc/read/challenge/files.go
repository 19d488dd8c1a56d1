package challenge

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/format/yamlfile"
)

// stray matches what file managers, editors and version control leave behind, and notes for people.
var stray = regexp.MustCompile(`(?i)^(\..*|.*~|__macosx|thumbs\.db|desktop\.ini|readme(\.(md|txt|rst))?)$`)

// goType is how the YAML library names what it expected.
var goType = regexp.MustCompile(`cannot unmarshal !!\w+ (.*)into (.*)`)

func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// placeOf names a file as the user would.
func placeOf(root *os.Root, name string) string { return filepath.Join(root.Name(), name) }

// readFile follows no link out of root, and never waits on a pipe.
func readFile(root *os.Root, name string, limit uint64) ([]byte, error) {
	switch info, err := root.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case uint64(info.Size()) > limit:
		return nil, fmt.Errorf("it is larger than the limit of %s", humanize.IBytes(limit))
	}
	return root.ReadFile(name)
}

func readYAML(root *os.Root, name string, into any) error {
	text, err := readFile(root, name, yamlfile.MaxBytes)
	if err != nil {
		return fmt.Errorf("%s: %w", placeOf(root, name), err)
	}
	err = yamlfile.Unmarshal(text, into)
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		return fmt.Errorf("%s: %s", placeOf(root, name), plainly(mismatch.Errors[0]))
	} else if _, ok := errors.AsType[*yamlfile.LimitError](err); ok {
		return fmt.Errorf("%s: %w", placeOf(root, name), err)
	} else if err != nil {
		return fmt.Errorf("%s: %w; it must hold only lines like `key: value`, spaced with plain spaces", placeOf(root, name), err)
	}
	return nil
}

func plainly(mismatch string) string {
	match := goType.FindStringSubmatch(mismatch)
	if match == nil {
		return mismatch
	}
	wanted := "lines like `key: value`"
	if match[2] == "string" {
		wanted = "one text"
	} else if strings.HasPrefix(match[2], "[]") {
		wanted = "a list, like [a, b]"
	}
	return strings.Replace(mismatch, match[0], "the value "+match[1]+"must be "+wanted, 1)
}
