// Package want compares what a test got with what it expects.
package want

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Equal fails the test unless the values are equal. Empty and nil count as the same.
func Equal[T any](tb testing.TB, got, wanted T) {
	tb.Helper()
	if diff := cmp.Diff(wanted, got, cmpopts.EquateEmpty()); diff != "" {
		tb.Errorf("-want +got:\n%s", diff)
	}
}

// NoError ends the test if err is not nil.
func NoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Error fails the test unless err mentions the phrase.
func Error(tb testing.TB, err error, phrase string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		tb.Errorf("error = %v, want one that mentions %q", err, phrase)
	}
}
