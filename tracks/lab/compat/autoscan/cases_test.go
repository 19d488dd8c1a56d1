package autoscan

import (
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

func TestADiffPairsLinesByNumberAndIsBounded(t *testing.T) {
	want.Equal(t, pairLines("a\r\nb\r\n", "a\nc\nd\n"), []diffLine{{"same", "a", 1}, {"removed", "b", 2}, {"added", "c", 2}, {"added", "d", 3}})
	if lines := pairLines("", strings.Repeat("\n", 1<<20)); len(lines) > maxTextBytes/diffLineBytes+2 {
		t.Errorf("an endless output gives %d lines", len(lines))
	}
}

func TestFaultsAreToldInValgrindsTerms(t *testing.T) {
	got := new(translator).memory(event.Run{Checked: true, Faults: []event.Fault{
		{Kind: event.InvalidAccess, Message: "first"},
		{Kind: event.Lost, Message: "second", Bytes: 8},
		{Kind: event.Lost, Bytes: 4},
		{Kind: event.OpenDescriptor},
	}})
	want.Equal(t, got, &memoryReport{Status: "fail", Message: "first", Errors: 1, DefinitelyLost: 12, Standard: 3, Extra: 1, Open: 4})
	want.Equal(t, new(translator).memory(event.Run{}), nil)
}

func TestAFaultOfOursIsNoFailedTest(t *testing.T) {
	var summary testSummary
	for _, verdict := range []string{event.Pass, event.Leak, event.Timeout, event.MissingSymbol, schemas.VerdictErrored, schemas.VerdictPending} {
		summary.add(new(translator).testCase(0, event.Process{}, schemas.Test{Verdict: verdict}, event.Outcome{}))
	}
	want.Equal(t, summary, testSummary{Total: 4, Passed: 1, Failed: 2, CompileFailed: 1, Cases: summary.Cases})
}
