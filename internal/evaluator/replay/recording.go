package replay

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A state is what a path holds: one of these, or else the index of a version.
type state int

const (
	absent state = -1 - iota
	folder
	link
	// untouched is the state of a path that the build never changed, nor read in its own folders.
	untouched
)

func (s state) isFile() bool { return s >= 0 }

// version is one content of a file, under whatever names it comes to have.
type version struct {
	// Origin is the path of a file that was there before the build.
	Origin string
	// Copy is the number of its copy in the kit, or 0.
	Copy int
	// Observed says that something other than a step depends on it, so it must stay as it is.
	Observed bool
	// Lister is the ar by which a script listed its members, as libtool does, so that those must stay.
	Lister string
}

// A step is a run of a tool that can be repeated alone, with all the processes below it.
type step struct {
	Program, Dir string
	Args         []string
	// Env is an index of the recording's Envs.
	Env int
	// Start counts the events before it.
	Start int
	// Reads are the files that it found, and Writes what it left at the paths that it changed.
	Reads, Writes map[string]state
	// Quiet says that its output goes elsewhere than to the build's log, so it must print nothing.
	Quiet bool
}

// moment is the state that a path has from an event on.
type moment struct {
	At    int
	State state
}

// recording is how a build's files came about.
type recording struct {
	ID  string
	CPU time.Duration
	// Folders are the targets of the writable mounts.
	Folders  []string
	Versions []version
	// History starts, for each path, with its state before the build.
	History map[string][]moment
	// Steps are in the order of their starts.
	Steps []*step
	Envs  [][]string
	// Timed has the base names of files from which make would remake a file that came with the sources.
	Timed map[string]bool

	dir string
}

func under(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

// onHost returns where the built tree has a path, or "" if that is in none of its folders.
func (r *recording) onHost(name string) (host string) {
	longest := 0
	for i, target := range r.Folders {
		if len(target) >= longest && under(name, target) {
			host, longest = filepath.Join(r.dir, treeFolder, strconv.Itoa(i), name[len(target):]), len(target)
		}
	}
	return host
}

func (r *recording) inTree(name string) bool {
	return slices.ContainsFunc(r.Folders, func(target string) bool { return under(name, target) })
}

// at returns a path's state just before an event.
func (r *recording) at(name string, event int) state {
	for _, m := range slices.Backward(r.History[name]) {
		if m.At < event {
			return m.State
		}
	}
	return untouched
}

// base returns a path's state as a replay begins. What the build did outside its folders is lost.
func (r *recording) base(name string) state {
	history := r.History[name]
	switch {
	case history == nil:
		return untouched
	case r.inTree(name):
		return history[len(history)-1].State
	}
	return history[0].State
}

// prune drops the steps that no source reaches, such as those of configure.
func (r *recording) prune() {
	reached := map[state]bool{}
	r.Steps = slices.DeleteFunc(r.Steps, func(s *step) bool {
		for _, id := range s.Reads {
			if reached[id] || r.inTree(r.Versions[id].Origin) {
				for _, id := range s.Writes {
					reached[id] = id.isFile()
				}
				return false
			}
		}
		return true
	})
}

// keep moves to the kit those of the tracer's copies that a replay may need.
func (r *recording) keep(copies string) error {
	needed := map[int]bool{}
	for _, s := range r.Steps {
		for name, id := range s.Reads {
			if number := r.Versions[id].Copy; number != 0 && !needed[number] && r.base(name) == id {
				// It may have grown since, through a descriptor that was open all along.
				then, _ := os.Lstat(filepath.Join(copies, strconv.Itoa(number)))
				if now, _ := os.Lstat(r.onHost(name)); then == nil || now == nil || then.Size() != now.Size() {
					r.Versions = append(r.Versions, version{})
					r.History[name] = append(r.History[name], moment{afterAll, state(len(r.Versions) - 1)})
				}
			}
			needed[r.Versions[id].Copy] = needed[r.Versions[id].Copy] || r.base(name) != id
		}
		for _, id := range s.Writes {
			if id.isFile() && (r.Versions[id].Observed || r.Versions[id].Lister != "") {
				needed[r.Versions[id].Copy] = true
			}
		}
	}
	for i, v := range r.Versions {
		name := strconv.Itoa(v.Copy)
		if !needed[v.Copy] {
			r.Versions[i].Copy = 0
		} else if err := os.Rename(filepath.Join(copies, name), filepath.Join(r.dir, kitFolder, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// afterAll is later than any event.
const afterAll = 1 << 62

func (r *recording) save() error {
	r.ID = rand.Text()
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(r); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.dir, recordingFile), content.Bytes(), 0o600)
}

// refusalFile holds the reason why there is no recording, or why it is not trusted.
const refusalFile = "refusal"

func refusalIn(dir string) error {
	why, err := os.ReadFile(filepath.Join(dir, refusalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return cannot("%s", why)
}

func load(dir string) (*recording, error) {
	if err := refusalIn(dir); err != nil {
		return nil, err
	}
	r := &recording{dir: dir}
	content, err := os.ReadFile(filepath.Join(dir, recordingFile))
	if err != nil || gob.NewDecoder(bytes.NewReader(content)).Decode(r) != nil {
		return nil, cannot("the unchanged build was not recorded")
	}
	return r, nil
}
