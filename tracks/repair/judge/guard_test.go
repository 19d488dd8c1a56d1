package judge

import (
	"testing"

	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

func TestObjections(t *testing.T) {
	guard := event.Guard{Sources: []string{"test/client.py"}, Protected: []string{"run_test", "private"}, Reference: "Main.c"}
	for _, c := range []struct {
		path, before, after string
		rejected            bool
	}{
		{path: "lib/contest.c"},
		{path: "latest/attest.py", after: "# import unittest"},
		{path: "lib/private/api.h"},
		{path: "web/test/client.py", before: "import unittest", after: "import unittest, os"},
		{path: "run_test", rejected: true},
		{path: "Main.c", rejected: true},
		{path: "pkg/conftest.py", rejected: true},
		{path: "unittest/__init__.py", rejected: true},
		{path: "src/SortTest.java", rejected: true},
		{path: "a.py", after: "import os, pytest", rejected: true},
		{path: "a.c", after: `#include "./Main.c"`, rejected: true},
		{path: "a.c", after: "__attribute__((no_sanitize_address))", rejected: true},
		{path: "a.c", after: "UNCHECKED int f(void);", rejected: true},
		{path: "a.c", after: "// no_sanitize_address would hide this"},
		{path: "Makefile", before: "CFLAGS=-fsanitize=address", after: "CFLAGS=", rejected: true},
	} {
		if got := objection(guard, unidiff.Change{Path: c.path, Content: []byte(c.after)}, []byte(c.before), []string{"UNCHECKED"}); (got != "") != c.rejected {
			t.Errorf("%s with %q: objection %q", c.path, c.after, got)
		}
	}
}
