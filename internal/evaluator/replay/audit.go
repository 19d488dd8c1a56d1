package replay

import (
	"maps"
	"path"
	"path/filepath"
	"strings"
)

// audit checks the traces of a plan's run. A changed source may send a step to other files than were recorded:
// each must have been as it would be at that moment of a clean build.
func (p *plan) audit(logs string) error {
	placed := map[string]state{}
	for i, run := range p.runs {
		maps.Copy(placed, run.news)
		a := auditor{plan: p, step: run.step, placed: placed, own: map[string]bool{}}
		if err := readLog(filepath.Join(logs, logOf(i)), a.take); err != nil {
			return cannot("%v", err)
		}
		for name, there := range a.own {
			if id, recorded := run.Writes[name]; there && (!recorded || id == absent) || !there && !recorded && p.History[name] != nil {
				a.stray = name
			}
		}
		if a.stray != "" {
			return cannot("%s strays from its recording, at %s", path.Base(run.Args[0]), a.stray)
		}
	}
	return nil
}

type auditor struct {
	*plan
	step   *step
	placed map[string]state
	// own has the paths that the step has changed, and whether a file is there.
	own   map[string]bool
	stray string
}

func (a *auditor) take(e event) {
	switch e.kind {
	case read, looked:
		// A folder tells nothing but through the files in it.
		if name := e.fields[0]; e.fields[2] != "folder" && !a.isRight(name) || a.isRerouted(e.fields[1], e.fields[2] != "") {
			a.stray = name
		}
	case wrote:
		a.own[e.fields[0]] = true
	case renamed, linked:
		if a.own[e.fields[2]] = true; e.kind == renamed {
			a.own[e.fields[0]] = false
		}
	case removed:
		a.own[e.fields[0]] = false
	case piped, debugged, blinded:
		a.stray = "something that is no file"
	}
}

func (a *auditor) isRight(name string) bool {
	_, own := a.own[name]
	_, output := a.step.Writes[name]
	switch name = path.Clean(name); {
	case under(name, kitDir) || under(name, runDir):
		return false
	case own || output:
		return true
	}
	return a.holds(a.placed, name, a.at(name, a.step.Start))
}

// isRerouted reports whether a path goes through a link that is not as it was, or was found by way of a folder that came later.
func (a *auditor) isRerouted(spelled string, found bool) bool {
	dir := "/"
	for part := range strings.SplitSeq(spelled, "/") {
		if found && part == ".." && a.at(dir, a.step.Start) == absent {
			return true
		}
		dir = path.Join(dir, part)
		history := a.History[dir]
		for i, m := range history {
			changesLink := i > 0 && (m.State == link || history[i-1].State == link)
			if changesLink && (m.At > a.step.Start) == a.inTree(dir) {
				return true
			}
		}
	}
	return false
}
