package replay

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// tools name the programs whose whole effect is the files that they write.
var tools = regexp.MustCompile(`^((.*-)?(cc|gcc|c\+\+|g\+\+|clang|clang\+\+|as|ld|ld\.\w+|ar|ranlib|strip|objcopy)(-[\d.]+)?|cp|mv|install)$`)

// follower turns a tracer's log into a recording.
type follower struct {
	*recording
	now   int
	tasks map[uint32]task
	// files are shared by the hard links to them.
	files map[string]*file
	// makers has the run that wrote each version, if a step did.
	makers map[state]*run
	runs   []*run
	envs   map[string]int
	// logs are the streams that nobody reads.
	logs []string

	// makes are the runs of make.
	makes  []*making
	debugs bool
	blind  string
}

type task struct {
	run *run
	// managed says that make or ninja is above it.
	managed bool
	// maker is the nearest make above it.
	maker *making
}

type file struct {
	names []string
}

// run is a step while it is being followed.
type run struct {
	*step
	first        uint32
	ended, unfit bool
}

func follow(r *recording, log string) (*follower, error) {
	r.History = map[string][]moment{}
	f := &follower{recording: r, tasks: map[uint32]task{}, files: map[string]*file{}, makers: map[state]*run{}, envs: map[string]int{}}
	err := readLog(log, f.take)
	for _, run := range f.runs {
		if run.ended && !run.unfit && slices.ContainsFunc(slices.Collect(maps.Values(run.Writes)), state.isFile) {
			r.Steps = append(r.Steps, run.step)
			continue
		}
		for _, id := range run.Reads {
			if run.lists() && r.Versions[id].Origin == "" {
				r.Versions[id].Lister = run.Program
			} else {
				r.Versions[id].Observed = true
			}
		}
	}
	return f, err
}

// lists reports whether a step is `ar t ARCHIVE`.
func (s *step) lists() bool { return len(s.Args) == 3 && s.Args[1] == "t" && s.isArchiver() }

func (s *step) isArchiver() bool {
	return slices.Contains(strings.Split(path.Base(s.Args[0]), "-"), "ar")
}

func (f *follower) take(e event) {
	f.now++
	by := f.tasks[e.task].run
	if by != nil && by.ended { // it has left a process behind
		by.unfit = true
	}
	switch e.kind {
	case started:
		parent, _ := strconv.ParseUint(e.fields[0], 10, 32)
		f.tasks[e.task] = f.tasks[uint32(parent)]
	case executed:
		f.execute(e)
	case ended:
		if delete(f.tasks, e.task); by != nil && by.first == e.task {
			by.ended, by.unfit = true, by.unfit || e.fields[0] != ""
		}
	case read:
		number, _ := strconv.Atoi(e.fields[2])
		f.read(by, e.fields[0], number)
		if m := f.tasks[e.task].maker; m != nil && m.makefile == "" && f.History[e.fields[0]] != nil {
			m.makefile = e.fields[0]
		}
	case wrote:
		f.find(e.fields[0], e.fields[1])
		f.write(by, e.fields[0])
	case renamed, linked:
		f.find(e.fields[2], e.fields[3])
		f.move(by, e.fields[0], f.find(e.fields[0], e.fields[1]), e.fields[2], e.kind == linked)
	case removed:
		f.find(e.fields[0], e.fields[1])
		f.set(by, e.fields[0], absent, nil)
	case created:
		f.find(e.fields[0], "")
		f.set(by, e.fields[0], kinds[e.fields[1]], nil)
	case piped:
		if by != nil {
			by.unfit = true
		}
	case debugged:
		f.debugs = true
	case blinded:
		f.blind = e.fields[0]
	}
}

func list(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\x00"), "\x00")
}

func (f *follower) execute(e event) {
	program, streams, args := e.fields[0], e.fields[2:4], list(e.fields[4])
	if f.logs == nil {
		f.logs = slices.Concat(streams, []string{"/dev/null"})
	}
	t := f.tasks[e.task]
	if t.run != nil || len(args) == 0 || f.inTree(program) || f.History[program] != nil {
		return
	}
	newStep := func() *step {
		env, known := f.envs[e.fields[5]]
		if !known {
			env, f.Envs = len(f.Envs), append(f.Envs, list(e.fields[5]))
			f.envs[e.fields[5]] = env
		}
		return &step{Program: program, Dir: e.fields[1], Args: args, Env: env, Start: f.now, Reads: map[string]state{}, Writes: map[string]state{}}
	}
	switch name := path.Base(args[0]); {
	case name == "make" || name == "gmake":
		t.managed, t.maker = true, &making{step: newStep()}
		f.makes = append(f.makes, t.maker)
	case name == "ninja":
		t.managed = true
	case tools.MatchString(name):
		t.run = &run{step: newStep(), first: e.task}
		t.run.Quiet = !slices.Contains(f.logs, streams[0]) || !slices.Contains(f.logs, streams[1])
		readsInput := slices.Contains(args, "-") || t.run.isArchiver() && slices.Contains(args, "-M")
		t.run.unfit = readsInput || t.run.Quiet && !t.managed
		if f.runs = append(f.runs, t.run); t.maker != nil {
			t.maker.steps = append(t.maker.steps, t.run.step)
		}
	}
	f.tasks[e.task] = t
}

var kinds = map[string]state{"": absent, "folder": folder, "link": link}

// find returns a path's state, given what the tracer saw there in case the path is new to us.
func (f *follower) find(name, kind string) state {
	if f.History[name] == nil {
		first, plain := kinds[kind]
		if !plain {
			first, f.files[name] = f.newVersion(version{Origin: name}), &file{names: []string{name}}
		}
		f.History[name] = []moment{{0, first}}
	}
	return f.at(name, afterAll)
}

func (f *follower) newVersion(v version) state {
	f.Versions = append(f.Versions, v)
	return state(len(f.Versions) - 1)
}

// set gives a path a state, and makes it a name of the file, if there is one.
func (f *follower) set(by *run, name string, to state, content *file) {
	if old := f.files[name]; old != content {
		if old != nil {
			old.names = slices.DeleteFunc(old.names, func(other string) bool { return other == name })
		}
		if f.files[name] = content; content != nil {
			content.names = append(content.names, name)
		}
	}
	f.History[name] = append(f.History[name], moment{f.now, to})
	if by == nil {
		return
	}
	if by.Writes[name] = to; to == absent && f.at(name, by.Start) == absent {
		delete(by.Writes, name) // a temporary file
	}
}

func (f *follower) write(by *run, name string) state {
	id, content := f.newVersion(version{}), f.files[name]
	if f.makers[id] = by; content == nil {
		f.set(by, name, id, &file{})
		return id
	}
	for _, name := range content.names {
		f.set(by, name, id, content)
	}
	return id
}

func (f *follower) read(by *run, name string, number int) {
	if number == 0 && f.History[name] == nil && !f.inTree(name) {
		return
	}
	id := f.find(name, "file")
	if !id.isFile() {
		f.blind = name + " came from nowhere"
		return
	}
	maker := f.makers[id]
	if by != nil && maker == by {
		return
	}
	// It is still being written, or was through a descriptor that stayed open.
	if old := f.Versions[id].Copy; maker != nil && !maker.ended || old != 0 && old != number {
		if f.Versions[id].Observed = true; maker != nil {
			maker.unfit = true
		}
		id = f.write(nil, name)
	}
	f.Versions[id].Copy = number
	if by == nil {
		f.Versions[id].Observed = true
		return
	}
	if before, again := by.Reads[name]; again && before != id || f.at(name, by.Start) != id {
		by.unfit, f.Versions[id].Observed = true, true
		return
	}
	by.Reads[name] = id
}

// move renames a file or a folder, or gives a file another name.
func (f *follower) move(by *run, from string, what state, to string, stays bool) {
	if from == to {
		return
	}
	f.set(by, to, what, f.files[from])
	if stays {
		return
	}
	f.set(by, from, absent, nil)
	if what != folder {
		return
	}
	unmet := f.holdsUnmet(from)
	for _, name := range slices.Collect(maps.Keys(f.History)) {
		if inner := f.at(name, afterAll); name != from && under(name, from) && inner != absent {
			unmet = unmet || inner == folder && f.holdsUnmet(name)
			f.find(to+name[len(from):], "")
			f.set(by, to+name[len(from):], inner, f.files[name])
			f.set(by, name, absent, nil)
		}
	}
	if !unmet {
		return
	}
	// Like a link that changes, such a folder leaves no path through it certain.
	for _, name := range []string{from, to} {
		f.History[name] = slices.Insert(f.History[name], len(f.History[name])-1, moment{f.now, link})
	}
}

// holdsUnmet reports whether a folder may hold files from before the build, which have no history until they are read.
func (f *follower) holdsUnmet(dir string) bool {
	return f.History[dir][0].State == folder || slices.ContainsFunc(f.History[dir], func(m moment) bool { return m.State == link })
}
