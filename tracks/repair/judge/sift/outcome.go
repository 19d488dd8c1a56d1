package sift

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

func (s *sieve) list() (listed []event.Aside, more int) {
	for _, name := range s.names()[:min(len(s.aside), maxListed)] {
		listed = append(listed, event.Aside{Path: strings.ToValidUTF8(name, "\uFFFD"), Why: string(s.aside[name])})
	}
	return listed, len(s.aside) - len(listed)
}

// repairs drops those made to files that are set aside.
func (s *sieve) repairs(all []string) []string {
	kept := slices.DeleteFunc(all, func(repair string) bool {
		name, _, _ := strings.Cut(repair, ": ")
		return s.aside[name] != program
	})
	if more := len(kept) - maxListed; more > 0 {
		return append(kept[:maxListed], fmt.Sprintf("%d further repairs", more))
	}
	return kept
}

func likeness(changes []unidiff.Change) string {
	sum := sha256.New()
	for _, c := range changes {
		fmt.Fprintf(sum, "\x00%q %t %t\n", c.Path, c.Delete, c.Executable)
		for line := range bytes.Lines(c.Content) {
			fmt.Fprintf(sum, "%s\n", bytes.Join(bytes.Fields(line), nil))
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
