// Package unitkit lists and runs an instructor's pytest or JUnit tests, with runners of our own that it takes into the sandbox.
//
// Tests run in two stages, the visible and then the hidden. The first has none of the second's files,
// and what the second says can only be about its own tests. A runner stops at a test that hangs or ends
// the process, and a new sandbox takes the tests that are left.
//
// # Format
//
// A runner prints lines of a token, a word and its fields, with tabs between them. In a field, "%", tab
// and line feed are %25, %09 and %0A. Lines with another token than the first line's are ignored.
//
//	ready VERSION                      the runner works; no student's code has run
//	stage                              the next stage begins
//	load FILE                          a file of tests is being loaded
//	begin N                            the stage's Nth test begins
//	test N VERDICT MESSAGE OUTPUT      it has ended
//	problem FILE VERDICT MESSAGE       the tests in a file or folder cannot be run
//	tamper WHAT                        the way that tests are judged has been changed
//	stop cpu|wall|exit N|signal N      the runner gives up
//	end                                the stage is over
//	found NAME FILE HOME FROM TO       in a listing: a test, and the span of its function
//	omit NAME, module NAME             in a listing: see event.Listing and event.Suite
package unitkit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Where things are in the sandbox.
const (
	kitDir  = "/.unit"
	boxDir  = "/lab"
	workDir = "/run/work"
)

// File is one file's content.
type File struct {
	Content []byte
	Mode    fs.FileMode
}

// Files are by their paths.
type Files map[string]File

func (f Files) names() []string { return slices.Sorted(maps.Keys(f)) }

// write puts the files under dir, where the sandbox's user can read them. One that cannot have its path is left out.
func (f Files) write(dir string) error {
	err := os.MkdirAll(dir, 0o755)
	for _, name := range f.names() {
		file := filepath.Join(dir, name)
		failed := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, f[name].Content, f[name].Mode|0o644))
		if !errors.Is(failed, syscall.ENOTDIR) && !errors.Is(failed, syscall.EISDIR) && !errors.Is(failed, syscall.ENAMETOOLONG) {
			err = errors.Join(err, failed)
		}
	}
	return errors.Join(err, openToAll(dir))
}

// openToAll undoes the umask.
func openToAll(dir string) error {
	return filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(name, 0o755)
		}
		return os.Chmod(name, 0o644)
	})
}

func merge(folders ...Files) Files {
	all := Files{}
	for _, files := range folders {
		maps.Copy(all, files)
	}
	return all
}

// Lab is a suite and the work that it is run on.
type Lab struct {
	Work     *evaluator.Work
	Recipe   event.Recipe
	Language event.Language
	Suite    event.Suite
	// Own are the student's files, or for a listing the reference solution's. The others are the instructor's.
	Own, Visible, Hidden, Libraries Files
}

// Result is how a test ended. Its texts come from the sandbox.
type Result struct{ Verdict, Message, Output string }

// stage is tests that may know of each other, and their files.
type stage struct {
	tests []event.UnitTest
	files Files
	// testFiles are those that hold a test of any stage.
	testFiles map[string]bool
	// box is where JUnit's have been compiled.
	box string
}

// framework runs one kind of tests.
type framework interface {
	list(ctx context.Context, files Files, named []string) (transcript, error)
	// run starts on the stages in order, and gives a transcript for each that it reached.
	run(ctx context.Context, stages []*stage) ([]transcript, error)
}

func (l *Lab) framework() framework {
	if l.Recipe.Framework == event.JUnit {
		return junit{l}
	}
	return pytest{l}
}

// List finds the tests. The named files may hold some whatever they are called.
func (l *Lab) List(ctx context.Context, named []string) (event.Listing, error) {
	listing := event.Listing{Suite: l.Suite}
	t, err := l.framework().list(ctx, merge(l.Visible, l.Hidden), named)
	if err != nil {
		return listing, err
	}
	listing.Suite.Toolchain = t.version
	seen, troubled, cases := map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, line := range t.lines {
		switch name := line.field(0); {
		case line.word == "module":
			listing.Suite.Modules = append(listing.Suite.Modules, name)
		case line.word == "omit":
			listing.Omitted = append(listing.Omitted, name)
		case line.word == "problem" && !troubled[name] && (name != "" || len(troubled) == 0):
			troubled[name] = true
			listing.Problems = append(listing.Problems, fmt.Sprintf("%s cannot be loaded: %s", cmp.Or(name, "the suite"), strings.TrimSpace(line.field(2))))
		case line.word == "found" && !seen[name]:
			code := event.Span{File: line.field(2), From: line.number(3), To: line.number(4)}
			listing.Tests = append(listing.Tests, event.UnitTest{Name: name, Unit: event.Unit{File: line.field(1), Code: code, Case: cases[functionOf(name)]}})
			seen[name] = true
			cases[functionOf(name)]++
		}
	}
	for i, test := range listing.Tests {
		listing.Tests[i].Unit.Cases = cases[functionOf(test.Name)]
	}
	if len(listing.Problems) == 0 && !t.has("end") {
		listing.Problems = []string{"the tests cannot be listed: " + t.ending(loadingLimits(nil)).Message}
	}
	if len(listing.Problems) > 0 && len(l.Own) == 0 && l.Recipe.Framework == event.Pytest {
		listing.Problems = append(listing.Problems, "if the tests need the students' code just to be loaded, give a reference solution")
	}
	return listing, nil
}

func functionOf(test string) string {
	function, _, _ := strings.Cut(test, "[")
	return function
}

// Run gives a result for each of the tests, by name.
func (l *Lab) Run(ctx context.Context, tests []event.UnitTest) (map[string]Result, error) {
	testFiles := map[string]bool{}
	visible, hidden := &stage{testFiles: testFiles}, &stage{testFiles: testFiles, files: merge(l.Visible, l.Hidden)}
	for _, test := range tests {
		testFiles[test.Unit.File], testFiles[test.Unit.Code.File] = true, true
		if test.Hidden {
			hidden.tests = append(hidden.tests, test)
		} else {
			visible.tests = append(visible.tests, test)
		}
	}
	visible.files = l.withoutHidden(visible.tests, hidden.tests)
	results, stages := map[string]Result{}, []*stage{visible, hidden}
	for {
		for _, s := range stages {
			s.tests = slices.DeleteFunc(s.tests, func(test event.UnitTest) bool { return results[test.Name].Verdict != "" })
		}
		if stages = slices.DeleteFunc(stages, func(s *stage) bool { return len(s.tests) == 0 }); len(stages) == 0 {
			return results, nil
		}
		transcripts, err := l.framework().run(ctx, stages)
		if err != nil {
			return nil, err
		}
		for i, t := range transcripts {
			maps.Copy(results, t.results(stages[i].tests))
		}
	}
}

// withoutHidden takes out of the visible files the functions that only hidden tests have, and the files that only they use.
func (l *Lab) withoutHidden(visible, hidden []event.UnitTest) Files {
	files, needed, used := maps.Clone(l.Visible), map[event.Span]bool{}, map[string]bool{}
	for _, test := range visible {
		needed[test.Unit.Code], used[test.Unit.File] = true, true
	}
	for _, test := range hidden {
		code := test.Unit.Code
		file, found := files[code.File]
		if !found || needed[code] || code.From < 0 || code.From >= code.To || code.To > len(file.Content) {
			continue
		}
		file.Content = slices.Clone(file.Content)
		span := file.Content[code.From:code.To]
		for i, b := range span {
			if b != '\n' && b != '\r' {
				span[i] = ' '
			}
		}
		if l.Recipe.Framework == event.Pytest {
			span[0] = '0' // a statement, as its class may have no other
		}
		files[code.File], needed[code] = file, true
	}
	for _, test := range hidden {
		name := test.Unit.File
		stem := []byte(strings.TrimSuffix(path.Base(name), path.Ext(name)))
		for other, file := range files {
			used[name] = used[name] || other != name && path.Ext(other) == path.Ext(name) && bytes.Contains(file.Content, stem)
		}
		if !used[name] {
			delete(files, name)
		}
	}
	return files
}
