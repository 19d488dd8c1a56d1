package read

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/tracks/repair/event"
)

const (
	defaultTestSeconds = 60
	maxTestSeconds     = 24 * 60 * 60
)

// definition works out how to run one bug, from its metadata, its folder and the driver.
type definition struct {
	*entry
	benchmark *Benchmark
	dir       string

	bug   event.Bug
	notes []string
	// base and reference are paths on this machine, if the bug has them.
	base, reference string
	// scripts has the file of each step that has one.
	scripts map[string]string
}

func (d *definition) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

func isDir(path ...string) bool {
	info, err := os.Stat(filepath.Join(path...))
	return err == nil && info.IsDir()
}

func (d *definition) has(name string) bool {
	info, err := os.Stat(filepath.Join(d.dir, name))
	return fs.ValidPath(name) && err == nil && info.Mode().IsRegular()
}

// script returns the text of a step's script, or "" if it has none.
func (d *definition) script(step string) string {
	text, _ := os.ReadFile(filepath.Join(d.dir, d.scripts[step])) // packing reports a file that cannot be read
	return string(text)
}

// belongs leaves out of the packed bug what repair tools and file managers have put there.
func (d *definition) belongs(name string, item fs.DirEntry) bool {
	if !item.IsDir() {
		return item.Name() != ".DS_Store"
	}
	if name == "patches" {
		return false
	}
	return strings.Contains(name, "/") || name == "src" || !d.has(name+"/instrument.sh")
}

// define returns what keeps the bug from running, if anything.
func (d *definition) define() error {
	d.bug.Title = d.text("bug_type")
	if !isDir(d.dir) {
		return fmt.Errorf("the benchmark has no folder %s", d.folder())
	}
	for _, above := range []string{d.benchmark.dir, filepath.Join(d.benchmark.dir, d.subject)} {
		if base := filepath.Join(above, "base"); isDir(base) {
			d.base = base
		}
	}
	d.bug.Program = event.Program{Place: path.Join(d.driverName(), d.folder()), Machine: d.benchmark.options.Machine}
	if err := d.findScripts(); err != nil {
		return err
	}
	d.writeCommands()
	if err := cmp.Or(d.listTests(), d.limitTime(), d.findReference(), d.refuseUnconfined()); err != nil {
		return err
	}
	d.bug.Program.Private = d.privatePaths()
	d.bug.Guard = d.guard()
	d.suitMaven()
	return nil
}

// driverName is what Cerberus calls the benchmark in its paths.
func (d *definition) driverName() string {
	src, _ := d.fields["src"].(map[string]any)
	if parts := strings.Split(path.Clean(fields(src).text("root_abspath")), "/"); len(parts) > 3 && strings.HasPrefix(parts[1], "experiment") {
		return parts[2]
	}
	return strings.ToLower(d.benchmark.Name)
}

// steps has each step's field in the metadata, and the names that its script has without one.
var steps = []struct {
	name, field string
	usual       []string
	optional    bool
}{
	{"deploy", "", []string{"setup_subject", "setup.sh"}, true},
	{"configure", "config_script", []string{"config_subject", "config.sh"}, false},
	{"build", "build_script", []string{"build_subject", "build.sh"}, false},
	{"test", "test_script", []string{"run_test", "test.sh"}, false},
	{"clean", "clean_script", []string{"clean_subject"}, true},
	{"public", "pub_test_script", nil, true},
	{"private", "pvt_test_script", nil, true},
	{"adversarial", "adv_test_script", nil, true},
}

func (d *definition) findScripts() error {
	d.scripts = map[string]string{}
	for _, step := range steps {
		_, driven := d.benchmark.driver[step.name]
		switch named := d.text(step.field); {
		case step.field == "" || d.fields[step.field] == nil:
			if at := slices.IndexFunc(step.usual, d.has); at >= 0 {
				d.scripts[step.name] = step.usual[at]
			}
		case d.has(path.Clean(named)):
			d.scripts[step.name] = path.Clean(named)
		case named == "" || driven:
		case step.optional:
			d.note("its %s, %s, does not exist, so there is no such step", step.field, named)
		default:
			return fmt.Errorf("its %s, %s, is not in the bug's folder", step.field, named)
		}
		if strings.Contains(d.script(step.name), "\r\n") {
			d.note("%s has CRLF line endings, which bash misreads", d.scripts[step.name])
		}
	}
	if d.bug.Program.Machine.Image == "" && d.benchmark.build == nil && slices.ContainsFunc([]string{"install_deps", "deps.sh"}, d.has) {
		d.note("its script that installs packages is not run; install them, or pass --image")
	}
	return nil
}

var (
	rootFromArgument = regexp.MustCompile(`\$\{?1\}?"?/"?\$\{?bench`)
	idFromSecond     = regexp.MustCompile(`(?mi)^(test_?)?id="?\$\{?2\b`)
)

// command returns the line of bash for a step, or "" if there is no such step.
func (d *definition) command(step string) string {
	if command, driven := d.benchmark.driver[step]; driven {
		return expand(command, d.entry)
	}
	if d.scripts[step] == "" {
		return ""
	}
	// By its full path, since a script reads the bug's name from that.
	command := `bash "$BUG_DIR"/` + quote(d.scripts[step])
	test := d.script("test")
	if d.driverName() == "manybugs" || rootFromArgument.MatchString(test) || idFromSecond.MatchString(test) {
		command += ` "$EXPERIMENT_DIR"`
	} else if step == "deploy" && d.text("buggy_commit") != "" && d.text("fix_commit") != "" {
		command += " " + quote(d.text("fix_commit")) + " " + quote(d.text("buggy_commit"))
	}
	if step == "test" {
		command += ` "$1"`
	}
	return command
}

func (d *definition) writeCommands() {
	p, t := &d.bug.Program, &d.bug.Tests
	p.Deploy, p.Configure, p.Build, p.Clean = d.command("deploy"), d.command("configure"), d.command("build"), d.command("clean")
	t.Command, t.Public, t.Private, t.Adversarial = d.command("test"), d.command("public"), d.command("private"), d.command("adversarial")
	d.bug.Verify = d.command("verify")
	if _, driven := d.benchmark.driver["build"]; !driven && p.Build == "" && d.text("build_command") != "" {
		p.Build = "cd \"$SRC_DIR\" || exit\n" + d.text("build_command")
	}
	if p.Deploy == "" {
		p.Deploy = `cp -R . "$SRC_DIR"`
		if slices.ContainsFunc(d.sources(), func(name string) bool { return d.has("src/"+name) && !d.has(name) }) {
			p.Deploy = `cp -R src "$SRC_DIR"`
		}
	}
}

func (d *definition) listTests() error {
	t := &d.bug.Tests
	var errFailing, errPassing error
	t.Failing, errFailing = d.list("failing_test_identifiers", "failing_test", "fail_to_pass")
	t.Passing, errPassing = d.list("passing_test_identifiers", "passing_test", "pass_to_pass")
	if err := cmp.Or(errFailing, errPassing); err != nil {
		return err
	}
	failing := map[string]bool{}
	for _, id := range t.Failing {
		failing[id] = true
	}
	listed := len(t.Passing)
	if t.Passing = slices.DeleteFunc(t.Passing, func(id string) bool { return failing[id] }); len(t.Passing) < listed {
		d.note("%d of its tests are listed as both failing and passing, and count as failing", listed-len(t.Passing))
	}
	if t.Command == "" && len(t.Passing) == 0 {
		d.useExploits()
	}
	switch {
	case len(t.Failing) == 0 && t.Public == "":
		return errors.New("it lists no failing test and has no public suite, so nothing can show that a patch fixes it")
	case t.Command == "" && len(t.Failing)+len(t.Passing) > 0:
		return errors.New("it has no test script; give a test command with --driver")
	}
	return nil
}

// useExploits makes a test of each exploit, which fails if the program crashes.
func (d *definition) useExploits() {
	exploits, _ := d.list("exploit_file_list") // without them the bug is reported as having no test
	if d.text("binary_path") == "" || len(exploits) == 0 {
		return
	}
	arguments := cmp.Or(d.text("binary_args"), d.text("crash_input"))
	if !strings.Contains(arguments, "POC") {
		arguments += ` < "$POC"`
	}
	d.bug.Tests.Failing = exploits
	d.bug.Tests.Command = `POC=$BUG_DIR/$1; [ -f "$POC" ] || POC=$WORK_DIR/base/$1
[ -f "$POC" ] || { echo "no such test: $1"; exit 255; }
export ASAN_OPTIONS=detect_leaks=0:abort_on_error=1 MSAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1
cd "$SRC_DIR" || exit
./` + quote(d.text("binary_path")) + " " + arguments + `
status=$?
[ $status -lt 126 ] || [ $status -gt 192 ] || exit $status`
}

func (d *definition) limitTime() error {
	seconds, err := strconv.ParseFloat(cmp.Or(d.text("test_timeout"), "0"), 64)
	if given := d.benchmark.options.TestSeconds; given != 0 {
		seconds, err = given, nil
	}
	if sensible := seconds >= 0 && seconds <= maxTestSeconds; err != nil || !sensible {
		return fmt.Errorf("its test_timeout must be a number of seconds up to %d", maxTestSeconds)
	}
	d.bug.Tests.Seconds = cmp.Or(seconds, defaultTestSeconds)
	return nil
}

const referenceFolder = "dev-patch"

func (d *definition) findReference() error {
	items, err := os.ReadDir(filepath.Join(d.dir, referenceFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var names []string
	for _, item := range items {
		if extension := path.Ext(item.Name()); (extension == ".patch" || extension == ".diff") && !isJunk(item.Name()) {
			names = append(names, item.Name())
		}
	}
	if at := slices.IndexFunc(names, func(name string) bool { return name == "solution.patch" || name == "fix.patch" }); at >= 0 {
		names = names[at : at+1]
	}
	if len(names) == 1 {
		d.reference = filepath.Join(d.dir, referenceFolder, names[0])
	} else {
		d.note("%s/ has no solution.patch or fix.patch, so no reference fix is checked", referenceFolder)
	}
	return err
}

// refuseUnconfined keeps scripts from writing to this machine's own /experiment.
func (d *definition) refuseUnconfined() error {
	for _, step := range steps {
		text := d.script(step.name)
		if d.bug.Program.Machine.Unconfined && strings.Contains(text, "/experiment") && !strings.Contains(text, "EXPERIMENT_DIR") {
			return fmt.Errorf("%s works in /experiment, which only the sandbox can give it; drop --no-sandbox", d.scripts[step.name])
		}
	}
	return nil
}

func (d *definition) guard() event.Guard {
	protected, _ := d.list("exploit_file_list") // a list that makes no sense names no file
	protected = append(protected, strings.Trim(d.text("test_directory"), "/"))
	protected = append(protected, d.bug.Program.Private...)
	for _, name := range d.scripts {
		protected = append(protected, name)
	}
	for _, id := range slices.Concat(d.bug.Tests.Failing, d.bug.Tests.Passing) {
		if file, _, _ := strings.Cut(id, "::"); strings.Contains(file, ".") {
			protected = append(protected, file)
		}
	}
	return event.Guard{Sources: d.sources(), Protected: tidy(protected), Reference: d.text("reference_file")}
}
