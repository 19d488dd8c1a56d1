//go:build linux

package chaos

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// nap is how long a work waits to be struck.
const nap = 400 * time.Millisecond

// nextTrack takes them in turn for each kind of fault, and starts each kind elsewhere.
func (tr *trial) nextTrack() *track {
	turn := tr.counts[tr.kind.name] + int(*seed%3)
	for _, k := range allKinds() {
		if k.name == tr.kind.name {
			break
		}
		turn++
	}
	return judgedTracks[turn%len(judgedTracks)]
}

// catchJob hands in a work, and returns its program in the middle of its nap. If
// it comes too late for that, it hands in another. No work is caught twice.
func (tr *trial) catchJob() (program *offspring, w *work) {
	k, workers := tr.nextTrack(), tr.running(evaluate)
	waiting := map[string]*work{}
	var next time.Time
	eventually(tr.t, "a job of "+k.name+" runs", func() bool {
		if time.Now().After(next) {
			w = tr.works.make(k, false, nap, tr.occasion)
			w.handIn(tr.t, tr.url)
			waiting[w.entrant] = w
			next = time.Now().Add(time.Duration(len(waiting)) * 5 * time.Second)
		}
		for _, program = range offspringOf(workers...) {
			if w = waiting[program.name]; w != nil {
				return true
			}
		}
		return false
	})
	return program, w
}

// strikeJob signals a job's program, and tries another if that one has just ended.
func (tr *trial) strikeJob(signal syscall.Signal) (*offspring, string) {
	for {
		if program, w := tr.catchJob(); program.signal(signal) {
			return program, fmt.Sprintf("%s of %s on %s", w.entrant, w.name, program.ancestor.name)
		}
	}
}

func (tr *trial) killJob(dice *rand.Rand) string {
	signal := pick(dice, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM)
	_, hit := tr.strikeJob(signal)
	return fmt.Sprintf("%s, %v", hit, signal)
}

// pauseJob stops a program past its time limit: alone, or with its worker and all
// that this has started, as when a machine is paused.
func (tr *trial) pauseJob(dice *rand.Rand) string {
	program, hit := tr.strikeJob(syscall.SIGSTOP)
	stopped, worker := []*offspring{program}, program.ancestor.cmd.Process
	if pick(dice, true, false) {
		check(tr.t, worker.Signal(syscall.SIGSTOP))
		stopped, hit = offspringOf(program.ancestor), hit+", with the whole worker"
		for _, o := range stopped {
			o.signal(syscall.SIGSTOP)
		}
	}
	lasts(tr.t.Context(), timeLimit+timeLimit/10)
	for _, o := range stopped {
		o.signal(syscall.SIGCONT)
	}
	check(tr.t, worker.Signal(syscall.SIGCONT))
	return hit
}

// starveJob keeps the workers' disk full from a program's nap until its end.
func (tr *trial) starveJob(*rand.Rand) string {
	program, w := tr.catchJob()
	hit := fmt.Sprintf("%s of %s on %s", w.entrant, w.name, program.ancestor.name)
	tr.fill(tr.t, evaluate, hit+" ends", func() bool { return !program.alive() })
	return hit
}

// damageBlob spoils what a job is about to read, and supplies that again once it has been fetched.
// For the lab that is the test's input, of which the workers' copies are spoilt too.
func (tr *trial) damageBlob(*rand.Rand) string {
	w := tr.works.make(tr.nextTrack(), false, 0, tr.occasion)
	v, hit, supply := tr.bucket.mark(w.content), "the file of ", func() { w.handIn(tr.t, tr.url) }
	if w.track == labTrack {
		v, hit, supply = tr.bucket.mark([]byte(labInput)), "the test's input for ", func() { labTrack.supply(tr.site) }
		check(tr.t, tr.bucket.damage(v))
		for _, worker := range tr.running(evaluate) {
			tr.spoilCopy(filepath.Join(tr.folderOf(worker.name), "data", "blobs", v.hash), v)
		}
	}
	w.handIn(tr.t, tr.url)
	eventually(tr.t, fmt.Sprintf("the damaged blob %s is fetched for %v", v.hash, w), v.read.Load)
	supply()
	return hit + w.entrant + " of " + w.name
}

// spoilCopy puts a new file in place, since a job that has already checked the old one cannot be told.
func (tr *trial) spoilCopy(path string, v *victim) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return
	}
	check(tr.t, os.WriteFile(path+".spoilt", v.spoilt, 0o644))
	check(tr.t, os.Rename(path+".spoilt", path))
}
