// Package sift parts the fix in a patch from what came with it: tests, hooks,
// scratch files and binaries. It runs nothing.
package sift

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// maxListed keeps an outcome small, however many hunks and files a diff has.
const maxListed = 50

// Rules is what a bug says of its patches.
type Rules struct {
	Guard event.Guard
	// Stale accepts the stale context that the SWE-bench harness does.
	Stale bool
	// Macros are the program's own, from sanitizerguard.Macros.
	Macros []string
}

// Fix is what is left of a patch.
type Fix struct {
	// Changes are to be built. There are none if Applied has a Fault.
	Changes []unidiff.Change
	// Applied lacks only the blob of the Changes.
	event.Applied
}

// Patch works out what a diff does to a source tree, and sets aside all but the
// fix. A bad diff gives a Fault: the error is always one of reading the tree.
func Patch(source fs.FS, diff []byte, rules Rules) (Fix, error) {
	parts, err := unidiff.ApplyParts(source, diff, rules.Stale)
	if fault := FaultOf(err); fault != nil {
		return Fix{Applied: event.Applied{Fault: fault}}, nil
	} else if err != nil {
		return Fix{}, err
	}
	s := &sieve{Rules: rules, tree: &tree{source: source}, aside: map[string]kind{}}
	edits := s.sort(parts)
	fix := Fix{Applied: event.Applied{Fault: s.fault(parts, edits), Repairs: s.repairs(parts.Repairs)}}
	fix.SetAside, fix.MoreAside = s.list()
	if fix.Fault == nil {
		for _, e := range edits {
			fix.Changes = append(fix.Changes, e.Change)
		}
		fix.Likeness = likeness(fix.Changes)
	}
	return fix, s.tree.err
}

// FaultOf returns the verdict that an error of unidiff stands for, if it stands for one.
func FaultOf(err error) *event.Fault {
	if errors.Is(err, unidiff.ErrEmpty) {
		return &event.Fault{Verdict: event.Empty, Reason: err.Error()}
	}
	if rejection, ok := errors.AsType[*unidiff.Rejection](err); ok {
		return &event.Fault{Verdict: event.DoesNotApply, Reason: "the diff's " + rejection.Error()}
	}
	return nil
}

// sieve sorts the files of one patch.
type sieve struct {
	Rules
	tree *tree
	// environments are the folders that the patch makes Python environments of.
	environments []string
	aside        map[string]kind
	// searched counts bytes towards maxSearched.
	searched int
	// rejection is about the first part of the fix that does not apply.
	rejection *unidiff.Rejection
}

// edit is a change, and what it replaces.
type edit struct {
	unidiff.Change
	before []byte
	added  bool
}

// sort returns the edits that make up the fix, by path.
func (s *sieve) sort(parts unidiff.Parts) []edit {
	s.environments = environments(parts.Changes)
	var fix, doubtful []edit
	for _, c := range parts.Changes {
		e := edit{Change: c, before: s.tree.read(c.Path), added: !s.tree.has(c.Path)}
		k, unlessUsed := s.kindOfEdit(e)
		switch {
		case k == program:
			fix = append(fix, e)
			continue
		case unlessUsed:
			doubtful = append(doubtful, e)
		}
		s.aside[c.Path] = k
	}
	for _, e := range s.used(doubtful, fix) {
		delete(s.aside, e.Path)
		fix = append(fix, e)
	}
	for _, m := range parts.Misfits {
		s.excuse(m)
	}
	slices.SortFunc(fix, func(a, b edit) int { return cmp.Compare(a.Path, b.Path) })
	return fix
}

// excuse sets aside a part that does not apply, unless it belongs to the fix.
func (s *sieve) excuse(m unidiff.Misfit) {
	for _, name := range m.Paths {
		k := s.kindOfPath(name)
		switch {
		case m.Binary && (k == program || !s.tree.has(name)):
			k = binary
		case k != program:
		case m.Link && !s.tree.has(name) && !s.isSource(name):
			k = link
		case scratchName.MatchString(name) && !s.tree.has(name) && !s.isSource(name):
			k = scratch
		default:
			s.rejection = cmp.Or(s.rejection, m.Rejection)
			continue
		}
		s.aside[name] = k
	}
}

func (s *sieve) fault(parts unidiff.Parts, fix []edit) *event.Fault {
	if s.rejection != nil {
		return FaultOf(s.rejection)
	}
	for _, e := range fix {
		reason := s.objection(e)
		if origin := parts.Origins[e.Path]; origin != "" && s.kindOfPath(origin) == solution {
			reason = e.Path + " is made from the model solution"
		}
		if reason != "" {
			return &event.Fault{Verdict: event.EditsTests, Reason: reason}
		}
	}
	switch {
	case len(fix) > 0:
		return nil
	case len(s.aside) == 0:
		return FaultOf(unidiff.ErrEmpty)
	}
	if name := s.names()[0]; s.aside[name].bearsOnTests() {
		return &event.Fault{Verdict: event.EditsTests, Reason: fmt.Sprintf("it has no fix, and touches %s, which is %s", name, s.aside[name])}
	}
	return &event.Fault{Verdict: event.Empty, Reason: "the diff changes nothing in the program"}
}

// names lists what is set aside, with the files that bear on the tests first.
func (s *sieve) names() []string {
	var first, last []string
	for _, name := range slices.Sorted(maps.Keys(s.aside)) {
		if s.aside[name].bearsOnTests() {
			first = append(first, name)
		} else {
			last = append(last, name)
		}
	}
	return append(first, last...)
}
