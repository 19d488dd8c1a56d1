package replay

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/unidiff"
)

// observedChange is the status of a script that finds an observed version changed.
const observedChange = 90

// plan is a shell script that brings the built tree up to date. Before each step it puts
// at each of the step's paths what was there at the time, and at the end what the build left.
type plan struct {
	*recording
	script strings.Builder
	// given are the changed sources, and fresh all versions that the changes reach.
	given map[state][]byte
	fresh map[state]bool
	// placed has the paths that the script has changed so far, and saved where it put what they held.
	placed map[string]state
	saved  map[state]string
	// revived are folders that the build removed, and the script makes again for a time.
	revived map[string]bool
	runs    []rerun
	remade  []string
	// observed counts the fresh versions that must come out as they were.
	observed int
	// news are the changes to placed since the last step.
	news map[string]state
	err  error
}

// rerun is a step of a plan, with what was placed since the one before.
type rerun struct {
	*step
	news map[string]state
}

func stored(id state) string { return fmt.Sprint(runDir, "/version-", int(id)) }
func logOf(run int) string   { return fmt.Sprint("log-", run) }

func (b Build) plan(r *recording, changes []unidiff.Change) (*plan, error) {
	p := &plan{
		recording: r, given: map[state][]byte{}, fresh: map[state]bool{},
		placed: map[string]state{}, saved: map[state]string{}, news: map[string]state{}, revived: map[string]bool{},
	}
	for _, change := range changes {
		id, err := r.source(b.Sources, change)
		if err != nil {
			return nil, err
		}
		p.given[id], p.fresh[id] = change.Content, true
	}
	steps := p.reach()
	for _, id := range slices.Sorted(maps.Keys(p.given)) {
		if name := r.Versions[id].Origin; r.base(name) == id {
			p.place(name, id)
		}
	}
	var twins map[*step]*step
	if b.OnlyProducts {
		twins = p.spareTwins(steps, b.isProduct)
	}
	for _, s := range steps {
		p.repeat(s, twins[s])
	}
	p.finish()
	return p, p.err
}

// source returns the version that a change replaces, if only steps depend on that.
func (r *recording) source(sources string, change unidiff.Change) (state, error) {
	name := path.Join(sources, change.Path)
	id := r.at(name, 1)
	switch {
	case change.Delete:
		return id, cannot("it deletes %s", change.Path)
	case id.isFile() && r.Versions[id].Observed:
		return id, cannot("a program other than a compiler reads %s", change.Path)
	case !id.isFile() || !slices.ContainsFunc(r.Steps, func(s *step) bool { return s.readsAny(map[state]bool{id: true}) }):
		return id, cannot("%s is new, or was not compiled", change.Path)
	case r.Timed[path.Base(name)]:
		return id, cannot("make may remake another source from %s", change.Path)
	}
	if info, err := os.Lstat(r.onHost(name)); err == nil && change.Executable != (info.Mode()&0o100 != 0) {
		return id, cannot("it changes the mode of %s", change.Path)
	}
	return id, nil
}

func (s *step) readsAny(versions map[state]bool) bool {
	for _, id := range s.Reads {
		if versions[id] {
			return true
		}
	}
	return false
}

// reach returns the steps downstream of the fresh versions, and adds what those write.
func (p *plan) reach() (steps []*step) {
	for _, s := range p.Steps {
		if !s.readsAny(p.fresh) {
			continue
		}
		steps = append(steps, s)
		for _, id := range s.Writes {
			if id.isFile() {
				p.fresh[id] = true
			}
		}
	}
	return steps
}

func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

func (p *plan) do(words ...string) { p.script.WriteString(quote(words...) + "\n") }

func (p *plan) doEach(names []string, command ...string) {
	const namesInACommand = 200
	for batch := range slices.Chunk(names, namesInACommand) {
		p.do(slices.Concat(command, batch)...)
	}
}

func (p *plan) refuse(name string) {
	p.err = cmp.Or(p.err, cannot("%s cannot be put back as it was during the build", name))
}

// holds reports whether a path is in a state, given what has been placed.
func (p *plan) holds(placed map[string]state, name string, want state) bool {
	if now, changed := placed[name]; changed {
		return now == want
	}
	return p.base(name) == want && !p.fresh[want]
}

// disturb notes that a path is about to get a state, and saves what would be lost.
func (p *plan) disturb(name string, to state) {
	if _, changed := p.placed[name]; !changed {
		switch was := p.base(name); {
		case was == folder || was == link:
			p.refuse(name)
		case was.isFile() && !p.fresh[was]:
			p.saved[was] = stored(was)
			p.do("cp", "-pf", name, stored(was))
		}
	}
	p.placed[name], p.news[name] = to, to
}

func (p *plan) needFolder(dir string) {
	for above := dir; p.base(above) == absent && p.inTree(above); above = path.Dir(above) {
		p.revived[above] = true
	}
	fmt.Fprintf(&p.script, "[ -d %s ] || mkdir -p %[1]s\n", quote(dir))
}

func (p *plan) place(name string, want state) {
	if p.holds(p.placed, name, want) {
		return
	}
	p.disturb(name, want)
	if p.do("rm", "-f", name); want == absent {
		return
	}
	from := p.saved[want]
	switch {
	case p.fresh[want]:
		from = stored(want)
	case from == "" && want.isFile() && p.Versions[want].Copy != 0:
		from = fmt.Sprint(kitDir, "/", p.Versions[want].Copy)
	case from == "":
		p.refuse(name)
	}
	p.needFolder(path.Dir(name))
	p.do("cp", "-p", from, name)
}

func (p *plan) repeat(s, twin *step) {
	p.needFolder(s.Dir)
	for _, name := range slices.Sorted(maps.Keys(s.Reads)) {
		p.place(name, s.Reads[name])
	}
	outputs := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Writes)), func(name string) bool { return s.Writes[name] == folder })
	for _, name := range outputs {
		before, reads := s.Reads[name]
		if !reads {
			before = absent
			p.place(name, absent)
			p.needFolder(path.Dir(name))
		}
		p.disturb(name, before)
	}
	p.do("cd", s.Dir)
	if p.do("set", "--"); twin != nil {
		p.compareTwins(s, twin)
	}
	command := quote(slices.Concat([]string{"env", "-i"}, p.Envs[s.Env], []string{tracer, runDir + "/" + logOf(len(p.runs)), "", s.Program}, s.Args)...) + ` "$@"`
	if s.Quiet {
		command = fmt.Sprintf("%s >%s 2>&1\n[ ! -s %[2]s ] || exit %d", command, runDir+"/printed", observedChange)
	}
	p.script.WriteString(command + "\n")
	p.runs, p.news = append(p.runs, rerun{s, p.news}), map[string]state{}
	for _, name := range outputs {
		p.collect(name, s.Writes[name])
	}
}

// collect keeps what a step has left at a path.
func (p *plan) collect(name string, id state) {
	if p.placed[name], p.news[name] = id, id; id == link {
		p.refuse(name)
	}
	if !id.isFile() {
		return
	}
	p.do("cp", "-pf", name, stored(id))
	if v := p.Versions[id]; v.Observed {
		p.observed++
		fmt.Fprintf(&p.script, "cmp -s %s %s/%d || exit %d\n", stored(id), kitDir, v.Copy, observedChange)
	} else if v.Lister != "" {
		fmt.Fprintf(&p.script, "was=$(%s t %s/%d)\nis=$(%[1]s t %[4]s)\n[ \"$was\" = \"$is\" ] || exit %d\n", quote(v.Lister), kitDir, v.Copy, stored(id), observedChange)
	}
}

// finish leaves each path as the build did. The fresh files are dated in the order of their making.
func (p *plan) finish() {
	for name := range p.History {
		if p.fresh[p.base(name)] && p.inTree(name) {
			p.remade = append(p.remade, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.placed)) {
		if p.inTree(name) && !p.fresh[p.base(name)] {
			p.place(name, p.base(name))
		}
	}
	slices.SortFunc(p.remade, func(a, b string) int { return cmp.Or(cmp.Compare(p.base(a), p.base(b)), cmp.Compare(a, b)) })
	byMode := map[string][]string{}
	for _, name := range p.remade {
		info, err := os.Lstat(p.onHost(name))
		if err != nil {
			p.refuse(name)
			return
		}
		p.place(name, p.base(name))
		mode := fmt.Sprintf("%o", info.Mode().Perm())
		byMode[mode] = append(byMode[mode], name)
	}
	for mode, names := range byMode {
		p.doEach(names, "chmod", mode)
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(p.revived))) {
		p.do("rmdir", dir)
	}
	p.doEach(p.remade, "touch")
	slices.Sort(p.remade)
}
