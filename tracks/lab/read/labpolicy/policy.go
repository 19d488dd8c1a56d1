// Package labpolicy loads autOScan policies, buildservice tasks and ICPC problem
// packages into one model. Whatever is wrong with one is reported at once, with
// file, line and key, before anything is stored.
package labpolicy

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Policy is an assignment that has been read and checked.
type Policy struct {
	Name string
	// Warnings say what was assumed or passed over.
	Warnings   []string
	References []Reference
	// TimeMultiplier is above 0 for an ICPC package that states no time limit. The
	// caller measures the accepted References, and replaces the limits that Pack gives.
	TimeMultiplier float64
	// TimeResolution is the seconds that such a limit is a multiple of.
	TimeResolution float64
	// Memcheck is the policy's wish: auto, sanitizers, valgrind or off.
	Memcheck string
	// Units is set if there are unit tests, which Pack leaves out.
	Units *UnitTests
	// Zone is that of dates with no offset. Nil means UTC.
	Zone *time.Location

	assignment event.Assignment
	contents   map[string]content // by hash
}

// Reference is a solution whose result is known.
type Reference struct {
	Name string
	// Path is a file or a folder.
	Path string
	// Expect is Accepted, or another folder name of an ICPC package's submissions.
	Expect string
	// Verdicts, if there are any, are those that its build or its first failing test may give.
	Verdicts []string
	Demands  []Demand
	// Constants, if set, fills in its text.
	Constants *strings.Replacer
}

// Times reports whether the solution's run on a test must fit in a time limit that is measured.
func (r Reference) Times(test event.Test) bool {
	return r.Expect == Accepted && r.Demands == nil || slices.ContainsFunc(r.Demands, func(d Demand) bool { return d.Timed && d.Covers[test.Name] })
}

// PartlyAccepted is expected of a Reference that must not get the full score.
const PartlyAccepted = "partially_accepted"

// Accepted is expected of a Reference that must pass every test.
const Accepted = "accepted"

// Read loads the assignment in a file or folder, in any of the three formats.
func Read(path string) (*Policy, error) { return read(path, nil) }

func read(path string, blanks *[]Blank) (*Policy, error) {
	file, err := locate(path)
	if err != nil {
		return nil, err
	}
	l := newLoader(filepath.Dir(file))
	l.blanks = blanks
	if root := l.document(file); len(l.faults) == 0 {
		switch {
		case isJSON(file):
			l.buildservice(root)
		case stem(file) == "problem":
			l.icpc(root)
		default:
			l.autOScan(root)
		}
	}
	name := stem(file)
	if absolute, err := filepath.Abs(l.dir); err == nil && slices.Contains(usualNames, strings.ToLower(filepath.Base(file))) {
		name = filepath.Base(absolute)
	}
	return l.finish(file, name)
}

// ParseTask loads a buildservice task that came from elsewhere, so it may neither
// name files nor define commands. name stands for it in messages.
func ParseTask(name string, content []byte) (*Policy, error) {
	l := newLoader("")
	if root := l.parse(name, content, parseJSON); len(l.faults) == 0 {
		l.buildservice(root)
	}
	return l.finish(name, name)
}

// Recognises reports whether path looks like an assignment, valid or not, and
// not like a repair benchmark.
func Recognises(path string) bool {
	const benchmark = "meta-data.json"
	if strings.HasSuffix(path, benchmark) || exists(filepath.Join(path, benchmark)) || isDataset(path) {
		return false
	}
	files, err := candidates(path)
	return err == nil && slices.ContainsFunc(files, func(file string) bool { return isYAML(file) || isJSON(file) })
}

// isDataset reports whether a file holds SWE-bench instances.
func isDataset(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(text.ReplacingReader(file), 16<<20)) // a folder has no content
	return isJSON(path) && (bytes.Contains(start, []byte(`"instance_id"`)) || bytes.Contains(start, []byte(`"FAIL_TO_PASS"`)))
}

// Pack stores the assignment's files. The same files give the same Assignment,
// which is the caller's own; its Checker and each Toolchain are left to fill in.
func (p *Policy) Pack(ctx context.Context, store *blob.Store) (event.Assignment, error) {
	var assignment event.Assignment
	for _, hash := range slices.Sorted(maps.Keys(p.contents)) {
		stored, err := p.contents[hash](ctx, store)
		if err != nil {
			return assignment, fmt.Errorf("storing the files of %q: %w", p.Name, err)
		}
		if stored != hash {
			return assignment, fmt.Errorf("a file of %q changed while it was being read; try again", p.Name)
		}
	}
	encoded, err := json.Marshal(p.assignment)
	if err == nil {
		err = json.Unmarshal(encoded, &assignment)
	}
	return assignment, err
}

// usualNames are in order of preference.
var usualNames = []string{"problem.yaml", "problem.yml", "policy.yml", "policy.yaml", "task.json"}

func locate(path string) (string, error) {
	files, err := candidates(path)
	switch {
	case err != nil:
		return "", err
	case len(files) == 0:
		return "", fmt.Errorf("%s holds no assignment: there is no policy.yml, task.json or problem.yaml", path)
	case len(files) > 1:
		return "", fmt.Errorf("%s holds several assignments; name one of %s", path, strings.Join(files, ", "))
	case !isYAML(files[0]) && !isJSON(files[0]):
		return "", fmt.Errorf("%s is not an assignment: give a .yml policy, a .json task or the folder of a problem package", path)
	}
	return files[0], nil
}

// candidates lists the files that path may stand for.
func candidates(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	for _, name := range visible(path) {
		if isYAML(name) && stem(name) != "banned" && stem(name) != "ai_dictionary" || strings.EqualFold(name, "task.json") {
			files = append(files, filepath.Join(path, name))
		}
	}
	for _, usual := range usualNames {
		if i := slices.IndexFunc(files, func(file string) bool { return strings.EqualFold(filepath.Base(file), usual) }); i >= 0 {
			return files[i : i+1], nil
		}
	}
	for _, name := range visible(filepath.Join(path, "assignments")) {
		if file := filepath.Join(path, "assignments", name, "policy.yml"); exists(file) {
			files = append(files, file)
		}
	}
	return files, nil
}

func extension(file string) string { return strings.ToLower(filepath.Ext(file)) }
func stem(file string) string      { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }
func isJSON(file string) bool      { return extension(file) == ".json" }
func isYAML(file string) bool      { return extension(file) == ".yml" || extension(file) == ".yaml" }
