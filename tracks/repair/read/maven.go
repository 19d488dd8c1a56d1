package read

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
)

// mavenStartSeconds is added to a test's time. Benchmarks time the test itself, and
// their scripts start Maven, which may compile first.
const mavenStartSeconds = 30

var (
	mavenCall = regexp.MustCompile(`(?m)^[^#\n]*\bmvnw?\s.*\b(test|verify)\b.*$`)
	// mavenSwitch is a profile, or a setting such as -Drat.skip=true that turns a plugin off.
	mavenSwitch = regexp.MustCompile(`^(-P[\w,.-]+|-D[\w.-]+\.skip(=true)?)$`)
)

// Maven's own JVM is over before its optimising compiler pays off. The tests run in another.
const quickMaven = `export MAVEN_OPTS="-XX:TieredStopAtLevel=1 $MAVEN_OPTS"` + "\n"

// Surefire is resolved only in the test phase, and its provider only when there are tests to run.
// So that phase is run, with a JVM for the tests that does nothing.
const mavenFetch = `cd "$SRC_DIR" && [ -f pom.xml ] || exit 0
idle=$(mktemp -d)/bin && mkdir "$idle" && echo '#!/bin/sh' >"$idle/java" && chmod +x "$idle/java"
mvn=mvn; command -v mvn >/dev/null || mvn=./mvnw
$mvn --batch-mode --fail-never test '-Dtest=*' -DfailIfNoTests=false -Djvm="$idle/java"`

// suitMaven fits the definition of a bug whose tests Maven runs.
func (d *definition) suitMaven() {
	t := &d.bug.Tests
	var calls []string
	for step, command := range map[string]*string{"test": &t.Command, "public": &t.Public, "private": &t.Private, "adversarial": &t.Adversarial} {
		if found := mavenCall.FindAllString(*command+"\n"+d.script(step), -1); *command != "" && found != nil {
			calls, *command = append(calls, found...), quickMaven+*command
		}
	}
	if calls == nil {
		return
	}
	switches := slices.DeleteFunc(strings.Fields(strings.Join(calls, " ")), func(word string) bool { return !mavenSwitch.MatchString(word) })
	d.bug.Program.Fetch = quickMaven + strings.Join(append([]string{mavenFetch}, tidy(switches)...), " ")
	t.Unlisted = d.privateClasses()
	if d.benchmark.options.TestSeconds == 0 {
		t.Seconds += mavenStartSeconds
	}
}

// privateClasses counts the Java files that are withheld. A suite may start Maven for each.
func (d *definition) privateClasses() (count int) {
	for _, private := range d.bug.Program.Private {
		dir := d.dir
		if inBase, ok := strings.CutPrefix(private, "base/"); ok && d.base != "" {
			dir, private = d.base, inBase
		}
		_ = fs.WalkDir(os.DirFS(dir), private, func(name string, _ fs.DirEntry, _ error) error { // packing reports what cannot be read
			if strings.HasSuffix(name, ".java") {
				count++
			}
			return nil
		})
	}
	return count
}
