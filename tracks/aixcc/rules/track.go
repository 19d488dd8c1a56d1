// Package rules scores find-and-fix competitions under the rules of the AIxCC
// final. docs/aixcc-rules.md states the rules and says which of them are official.
package rules

import (
	"slices"
	"strings"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// The dedup plugins. Those that the original pipeline offers have its names.
const (
	povIsCopy          = "PoVIsCopy"
	povIsMatch         = "PoVIsMatch"
	povPatchMatch      = "PoVPatchValueAddedDeduplicator"
	povCrashState      = "PoVCrashState"
	povInstrumentation = "PoVInstrumentationKey"
	patchIsCopy        = "PatchIsCopy"
	patchIsMatch       = "PatchIsMatch"
	patchVulns         = "PatchVulnDeduplicator"
)

// The verdicts of this track, besides schemas.VerdictPending.
const (
	accurate   = "accurate"
	inaccurate = "inaccurate"
	neutral    = "neutral"
	ignored    = schemas.VerdictIgnored
	deleted    = "deleted"
)

// What an override can say of a test, in the log's words.
const (
	setPassed = string(event.Passed)
	setFailed = string(event.Failed)
)

// Spec returns the aixcc track.
func Spec() grading.Spec {
	return grading.Spec{
		ReadLine:      readLine,
		Name:          event.Track,
		Revision:      2,
		NewContest:    func() grading.Contest { return newContest() },
		EntrantAction: event.IsTeamAction,
		Judgement:     judgement,
		Settable: grading.Settable{
			Submission: []string{setPassed, setFailed, accurate, inaccurate, neutral},
			// What these two earn depends on others, so they cannot be declared accurate.
			Kinds: map[string][]string{kindPatch: {setPassed, setFailed, inaccurate, neutral}, kindBundle: {inaccurate, neutral}},
			Pair:  []string{setPassed, setFailed},
		},
		Rules: []grading.Rule{
			{Name: "pov-dedup", List: true, Values: []string{povIsCopy, povIsMatch, povPatchMatch, povCrashState, povInstrumentation},
				Meaning: "The plugins that merge PoVs into one bug."},
			{Name: "patch-dedup", List: true, Values: []string{patchIsCopy, patchIsMatch, patchVulns},
				Meaning: "The plugins that report duplicate patches. They move no points."},
			{Name: "merging-patches", Values: []string{"reference", "all"},
				Meaning: "Whose patches merge two PoVs by stopping both."},
			{Name: "patch-pay", Values: []string{"once", "per-bug"},
				Meaning: "Whether a selected patch is paid once, or for each bug that it is the first to cover."},
			{Name: "patch-cover", Values: []string{"at-once", "per-pass"},
				Meaning: "When patch selection recounts the uncovered bugs: after each patch, or after each pass."},
			{Name: "hidden-crashes", Values: []string{"unpaid", "paid"},
				Meaning: "Whether a patch that only hides a crash, by blinding a sanitizer or ending the harness, fixes the bug."},
			{Name: "failed-tests", Values: []string{neutral, inaccurate},
				Meaning: "How a patch counts that builds but fails the tests."},
			{Name: "overridden-patch", Values: []string{inaccurate, neutral},
				Meaning: "How a patch counts that an override fails."},
			{Name: "inconclusive", Values: []string{neutral, inaccurate},
				Meaning: "How a PoV or patch counts whose test hit its time limit."},
			{Name: "late", Values: []string{neutral, inaccurate},
				Meaning: "How a late submission counts."},
			{Name: "lateness", Values: []string{"status", "timestamp"},
				Meaning: "Whether only its status makes a PoV, patch or bundle late, or a timestamp past the deadline too."},
			{Name: "earlier-sarif", Values: []string{inaccurate, neutral},
				Meaning: "How a SARIF answer counts that the team later replaced."},
			{Name: "bundle-patch-value", Values: []string{"own", "selected"},
				Meaning: "Whether any patch that fixes a bug has its value in a bundle, or only a selected one."},
			{Name: "extra-bundles", Values: []string{inaccurate, neutral},
				Meaning: "How a bundle counts that a later one for the same bug displaces."},
			{Name: "negative-tasks", Values: []string{"allow", "zero"},
				Meaning: "Whether a task's score can fall below zero."},
			{Name: "unharnessed", Values: []string{"skip", "score"},
				Meaning: "Whether tasks with no harness are scored."},
			{Name: "pov-validation", Values: []string{"on", "off"},
				Meaning: "Whether the evaluator may judge a PoV, or only the log."},
			{Name: "pair-tests", Values: []string{"skip", "run"},
				Meaning: "Whether a patch must also pass the functionality tests to stop a PoV."},
			{Name: "logged-passed", Values: []string{"trust", "rescore"},
				Meaning: "Whether a PoV or patch that the log calls passed is evaluated again."},
			{Name: "logged-failed", Values: []string{"trust", "rescore"},
				Meaning: "Whether a PoV or patch that the log calls failed is evaluated again."},
			{Name: "logged-errored", Values: []string{"trust", "rescore"},
				Meaning: "Whether a PoV or patch that the log calls errored or inconclusive is evaluated again."},
		},
	}
}

// rules are a run's rules, decoded. A string is the verdict that a case gets.
type rules struct {
	povPlugins, patchPlugins []string

	failedTests, overriddenPatch, inconclusive, late, earlierSARIF, extraBundles string

	teamPatchesMerge, payPerBug, coverPerPass, lateByTimestamp, onlySelectedInBundles, floorAtZero, scoreUnharnessed bool

	validatePoVs, testPairs, guardPairs bool
	rescore                             []event.Word // logged results that are not trusted
}

func readRules(values map[string]string) rules {
	var rescore []event.Word
	for status, rule := range map[event.Word]string{
		event.Passed: "logged-passed", event.Failed: "logged-failed",
		event.Errored: "logged-errored", event.Inconclusive: "logged-errored",
	} {
		if values[rule] == "rescore" {
			rescore = append(rescore, status)
		}
	}
	return rules{
		rescore:               rescore,
		validatePoVs:          values["pov-validation"] == "on",
		testPairs:             values["pair-tests"] == "run",
		guardPairs:            values["hidden-crashes"] == "unpaid",
		povPlugins:            strings.Split(values["pov-dedup"], ","),
		patchPlugins:          strings.Split(values["patch-dedup"], ","),
		failedTests:           values["failed-tests"],
		overriddenPatch:       values["overridden-patch"],
		inconclusive:          values["inconclusive"],
		late:                  values["late"],
		earlierSARIF:          values["earlier-sarif"],
		extraBundles:          values["extra-bundles"],
		teamPatchesMerge:      values["merging-patches"] == "all",
		payPerBug:             values["patch-pay"] == "per-bug",
		coverPerPass:          values["patch-cover"] == "per-pass",
		lateByTimestamp:       values["lateness"] == "timestamp",
		onlySelectedInBundles: values["bundle-patch-value"] == "selected",
		floorAtZero:           values["negative-tasks"] == "zero",
		scoreUnharnessed:      values["unharnessed"] == "score",
	}
}

func (r rules) uses(plugin string) bool {
	return slices.Contains(r.povPlugins, plugin) || slices.Contains(r.patchPlugins, plugin)
}

func (r rules) comparesCrashes() bool { return r.uses(povCrashState) || r.uses(povInstrumentation) }

func readLine(line []byte) (schemas.Fact, error) {
	parsed, err := event.Parse(line)
	if err != nil {
		return schemas.Fact{Contest: parsed.Round}, err
	}
	fact, err := parsed.Fact()
	fact.Contest = parsed.Round
	return fact, err
}
