package testbed

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/testlog"
)

// forgetScript drops all of an image's history that HEAD does not lead to. Where git cannot do that, the whole history goes.
const forgetScript = `
forget() {
	git checkout --quiet --detach &&
	git for-each-ref --no-merged HEAD --format='delete %(refname)' | git update-ref --no-deref --stdin &&
	rm -rf .git/logs .git/*_HEAD .git/refs/stash .git/worktrees .git/modules/*/logs .git/lost-found .git/rr-cache .git/objects/pack/*.keep .git/objects/info/commit-graph* &&
	git repack -a -d -q --window=0 &&
	git prune --expire=now
}
if [ -d .git ] && [ ! -e .git/objects/info/alternates ] && forget; then :; else rm -rf .git; fi
`

// indexScript spares each run's git from reading every file again because its inode and owner are new.
const indexScript = `
if [ -d .git ] && command -v git >/dev/null; then
	git config core.checkStat minimal
	git config core.trustctime false
	[ -f .git/index ] || git read-tree HEAD
	git update-index -q --refresh
fi
exit 0
`

// ownTree has Python import the repository's packages before any installed copy.
const ownTree = `
for folder in "$PWD" "$PWD/lib" "$PWD/src"; do
	if [ -d "$folder" ] && [ ! -f "$folder/__init__.py" ]; then export PYTHONPATH="$folder${PYTHONPATH:+:$PYTHONPATH}"; fi
done
`

// findPython enters the environment that the harness's images have.
const findPython = `
python=$(command -v python3 || command -v python)
if [ -d /opt/miniconda3/envs/testbed ]; then
	source /opt/miniconda3/bin/activate
	conda activate testbed
	python=/opt/miniconda3/envs/testbed/bin/python
fi
`

//go:embed listed.py
var listedRunner []byte

const (
	endLine  = ": '" + testlog.EndMarker + "'"
	keepExit = "tests_exit_status=$?"
	tellExit = `echo "` + testlog.ExitMarker + `: $tests_exit_status"`
)

// runsListed reports whether pytest is given just the listed tests.
func runsListed(suite event.Suite) bool { return suite.Script == "" && len(suite.Command) == 0 }

// script returns the bash that runs all the tests, with the harness's markers around their output.
func (b *bed) script() string {
	prelude := ""
	if b.spec.Tree != "" || b.suite.Script == "" {
		prelude = ownTree
	}
	command := `"$python" "${0%/*}/listed.py"`
	switch args := b.suite.Command; {
	case b.suite.Script != "":
		return prelude + "set -uxo pipefail\n" + recordExit(b.suite.Script)
	case len(args) > 0 && strings.Contains(args[0], "/"): // the repository's own script, whose first line may name a python that is not there
		command = `"$python" ` + shellquote.Join(args...)
	case len(args) > 0:
		command = shellquote.Join(args...)
	}
	if len(b.suite.Env) > 0 {
		command = shellquote.Join(append([]string{"env"}, b.suite.Env...)...) + " " + command
	}
	return findPython + prelude + strings.Join([]string{"echo '" + testlog.StartMarker + "'", command, keepExit, "echo; echo '" + testlog.EndMarker + "'", tellExit}, "\n")
}

// recordExit has a script say how its tests ended, as the harness has it do.
func recordExit(script string) string {
	lines := strings.Split(script, "\n")
	if at := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == endLine }); at >= 0 && !strings.Contains(script, testlog.ExitMarker) {
		lines = slices.Replace(lines, at, at+1, keepExit, endLine, tellExit)
	}
	return strings.Join(lines, "\n")
}
