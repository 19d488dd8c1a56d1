// Package labcheck holds the lab track's judgements that need no sandbox. The
// caller runs the commands, and this package reads what they print.
//
// A build:
//
//  1. Compile, and give all that the compiler said to Diagnostics.
//  2. For C and C++, preprocess each of the student's compiled sources once, with
//     the build's compiler, flags and -I, plus PreprocessFlags and no -o. Give
//     each standard output to Banned. Other languages need no command.
//
// A test:
//
//  1. If it has an Autotest, call Patch. Unless a symbol is missing, write
//     Patched.Files over a copy of the student's folder and build that. Pass the
//     run's output through Patched.Read, and every Place through Patched.Locate.
//  2. Call Compare, unless the Match has a Validator.
//  3. After a crash, give gdb's `bt`, or the program's standard error, to CrashPlace.
//
// Run compilers in the student's folder, with relative paths and LC_ALL=C.
// Nothing here returns an error for what a student wrote.
package labcheck

import (
	"path"
	"strings"
)

// Files are the student's source files and headers, by slash-separated path
// from the top of their folder. The instructor's files are not among them.
// Banned can only look into an included file, such as table.inc, if it is here.
type Files map[string][]byte

// The names under which messages point at the parts of an Autotest.
const (
	testCode    = "TEST_CODE"
	globalTop   = "TEST_CODE_GLOBAL_TOP"
	globalAbove = "TEST_CODE_GLOBAL_ABOVE"
)

// own gives the student's name for a path that a tool printed, which may have
// the build folder in front.
func (f Files) own(printed string) (string, bool) {
	name := path.Clean(printed)
	if _, ok := f[name]; ok {
		return name, true
	}
	if !path.IsAbs(name) || strings.HasPrefix(name, "/usr/") {
		return printed, false
	}
	for more := true; more; {
		_, name, more = strings.Cut(name, "/")
		if _, ok := f[name]; ok {
			return name, true
		}
	}
	return printed, false
}
