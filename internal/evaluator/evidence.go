package evaluator

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoreline/scoreline/internal/sandbox"
)

// ErrDisturbed is wrapped by the error of a run whose end may be the machine's doing.
var ErrDisturbed = errors.New("the run was disturbed")

var (
	errDiskFull = fmt.Errorf("%w: the worker's disk was full, or nearly so; make room", ErrDisturbed)
	errStalled  = fmt.Errorf("%w: the machine or the worker was paused", ErrDisturbed)
	// The kernel does not say who sent a signal. One that is the program's own comes again in the next attempt.
	errSignalled = fmt.Errorf("%w: a process was killed or stopped, perhaps from outside", ErrDisturbed)
)

const (
	lookEvery = 100 * time.Millisecond
	// A pause counts from shortPause if it takes a tenth of the run, and always from longPause.
	shortPause = 500 * time.Millisecond
	longPause  = 5 * time.Second
	// A tool that finds the disk full deletes what it wrote, so a disk counts as full a little early.
	spareBytes = 64 << 20
	spareFiles = 64
)

// watch looks at the disk and the clock until its result is called, which says what it saw.
func (p *Pool) watch() func() error {
	shortages, start := p.shortages.Load(), time.Now()
	stop, longest := make(chan struct{}), make(chan time.Duration)
	go func() {
		ticker := time.NewTicker(lookEvery)
		defer ticker.Stop()
		var pause time.Duration
		for last, more := start, true; more; {
			p.lookAtDisks()
			select {
			case <-ticker.C:
			case <-stop:
				more = false
			}
			pause, last = max(pause, time.Since(last)), time.Now()
		}
		longest <- pause
	}()
	return func() error {
		close(stop)
		pause := <-longest
		switch p.lookAtDisks(); {
		case p.shortages.Load() != shortages:
			return errDiskFull
		case pause >= max(shortPause, min(time.Since(start)/10, longPause)):
			return errStalled
		}
		return nil
	}
}

// lookAtDisks tells all runs of a shortage, since the one that caused it may clean up before the others look.
func (p *Pool) lookAtDisks() {
	if isFull(p.config.Dir) || p.config.Unconfined && isFull(os.TempDir()) {
		p.shortages.Add(1)
	}
}

func isFull(dir string) bool {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil {
		return false
	}
	size := uint64(disk.Bsize)
	return disk.Bavail*size < min(spareBytes, disk.Blocks*size/16) || disk.Ffree < min(spareFiles, disk.Files/16)
}

// endings are the signals by which people and service managers end a process.
var endings = []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}

// obituaries are how shells, build tools and libFuzzer pass such a signal on. They only ever ask for another attempt.
var obituaries = []string{"Killed", "Terminated", "SIGKILL", "SIGTERM", "run interrupted"}

// Ended reports whether a process, within its limits, got a signal by which people end one.
func Ended(exit sandbox.Exit) bool {
	const shellOffset = 128
	return exit.Exceeded == "" && slices.Contains(endings, cmp.Or(exit.Signal, syscall.Signal(exit.Code-shellOffset)))
}

// signalled reports whether a failed process, or one below it, seems to have got one of the endings.
func signalled(exit sandbox.Exit) bool {
	if exit.OK() || exit.Exceeded != "" {
		return false
	}
	return Ended(exit) ||
		slices.ContainsFunc(obituaries, func(word string) bool {
			return bytes.Contains(exit.Stdout, []byte(word)) || bytes.Contains(exit.Stderr, []byte(word))
		})
}

// evidence is what an attempt's runs have shown of the machine.
type evidence struct {
	// failures counts the runs in which a process failed.
	failures int
	// fault spoils the attempt. doubt arose in a run that ended well, and spoils only a bad outcome.
	fault, doubt error
	// shortages counts the runs during which the disk was full.
	shortages int
}

// weigh records a run and what the watch saw meanwhile, and returns an error if the run proves nothing.
func (w *Work) weigh(result sandbox.Result, seen error) error {
	if errors.Is(seen, errDiskFull) {
		w.evidence.shortages++
	}
	if seen == nil && !w.ownsSignals && (result.Stopped || slices.ContainsFunc(result.Exits, signalled)) {
		seen = errSignalled
	}
	if !slices.ContainsFunc(result.Exits, func(e sandbox.Exit) bool { return !e.OK() }) {
		w.evidence.doubt = cmp.Or(w.evidence.doubt, seen)
		return nil
	}
	w.evidence.failures++
	w.evidence.fault = cmp.Or(w.evidence.fault, seen)
	return seen
}

// vouched makes a build fail, and so stay out of the build cache, if the machine may have had a hand in it.
func (w *Work) vouched(build func(dir string) error) func(dir string) error {
	return func(dir string) error {
		before := w.evidence
		err := build(dir)
		switch {
		case w.evidence.fault != nil:
			return w.evidence.fault
		case w.evidence.shortages > before.shortages:
			return errDiskFull
		case err != nil || w.evidence.failures > before.failures:
			return cmp.Or(w.checkInputs(), err)
		}
		return nil
	}
}

// vouch returns why an attempt's end is not to be trusted, or else err.
func (w *Work) vouch(outcome Outcome, err error) error {
	if w.evidence.fault == nil && (err != nil || !outcome.Passed) {
		return cmp.Or(w.evidence.doubt, w.checkInputs(), err)
	}
	return cmp.Or(w.evidence.fault, err)
}
