package judge

import (
	"testing"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

func byMake(forced files) event.Recipe {
	r := recipe("c")
	r.Build = &event.BuildCommand{Command: []string{"make"}, Program: "main"}
	if forced != nil {
		r.Build.Files = forced.pack()
	}
	return r
}

func TestChecksFollowWhatAMakefileCompiled(t *testing.T) {
	needs(t, "gcc", "make")
	job := prints(files{
		"lab/Makefile":  "CFLAGS = -DN=2 -I inc\nall: main check\nmain: main.o two.o\ncheck: check.o two.o\nmain.o: made.h\nmade.h:\n\techo '#define F \"%d\"' >$@\n",
		"lab/main.c":    "#include <stdio.h>\n#include <two.h>\n#include \"made.h\"\nint main(void) { printf(F, *two()); }",
		"lab/inc/two.h": "int *two(void);", "lab/check.c": "#include <stdlib.h>\nint main(void) { return system(0); }",
		"lab/two.c": "#include <stdlib.h>\nint *two(void) {\n#ifdef N\nint *p = malloc(4); *p = abs(N); return p;\n#endif\n}",
		"lab/two.o": "stale", "lab/main": "#!/bin/sh\necho stale",
	}, byMake(nil), "", "2")
	wantTest(t, job, event.Pass, "")
	build := wantBuild(t, event.BuildJob{Source: job.Source, Recipe: job.Recipe, Banned: []string{"abs", "system"}}, event.Pass, "")
	if len(build.Hits) != 1 || build.Hits[0].Place.File != "lab/two.c" {
		t.Errorf("hits %+v", build.Hits)
	}
	job.Checker, job.Case.Strict = checker(t, event.Sanitizers), true
	wantTest(t, job, event.Leak, "two.c:4")
}

func TestTheInstructorsMakefileReplacesTheStudents(t *testing.T) {
	needs(t, "gcc", "make")
	r := byMake(files{"Makefile": "main: src/a.c\n\t$(CC) $^ -o $@\n"})
	wantTest(t, prints(files{"GNUmakefile": "main:\n\tfalse\n", "src/a.c": hello}, r, "", "hi"), event.Pass, "")
	wantTest(t, prints(files{"lab 1/src/a.c": hello}, r, "", "hi"), event.Pass, "")
}

func TestAProgramThatWasHandedInIsNotRun(t *testing.T) {
	needs(t, "gcc", "make")
	job := event.BuildJob{Source: files{"Makefile": "all:\n", "a.c": hello, "main": "#!/bin/sh\necho hi"}.pack(), Recipe: byMake(nil)}
	wantBuild(t, job, event.CompileError, "make did not make the file main")
	job.Recipe.Build.Command = []string{"no-such-make"}
	wantOurFault(t, event.JobBuild, job, "no-such-make")
}
