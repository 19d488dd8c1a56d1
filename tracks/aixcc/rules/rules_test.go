package rules

import "testing"

func TestEachRuleChangesWhatItNames(t *testing.T) {
	cases := map[string]struct {
		round                       *round
		byDefault, other, withOther string
	}{
		"pov-dedup": {newRound().pov(0, "v1", "A1", "passed").pov(3, "v2", "A2", "passed"),
			"v1=neutral; red=1.5", "NONE", "v1=accurate 2; red=3.5"},
		"patch-dedup": {newRound().patch(0, "p1", "A", "passed").patch(3, "p2", "A", "passed"),
			"p1.duplicate_of=p2; red=4.21875", "NONE", "p1.duplicate_of=; red=4.21875"},
		"merging-patches": {newRound().pov(0, "v1", "A1", "passed").pov(3, "v2", "B1", "passed").as("blue").patch(3, "p", "AB", "passed"),
			"red=3.5", "all", "red=1.5; v1.bucket=A+B"},
		"patch-pay": {newRound().patch(0, "p1", "A", "passed").patch(3, "p2", "ABC", "passed"),
			"p1=accurate 6; p2=accurate 4.5", "per-bug", "p1=accurate 6; p2=accurate 9"},
		"patch-cover": {newRound().patch(0, "p1", "A", "passed").patch(3, "p2", "A", "passed"),
			"p1=inaccurate; p2=accurate 4.5", "per-pass", "p1=accurate 6; p2=accurate 4.5"},
		"hidden-crashes": {newRound().patch(0, "blind", "A", "passed").locally(),
			"blind=inaccurate; blind.reason=fixes no bug: it hides the crash: note.c:4 adds no_sanitize", "paid", "blind=accurate 6"},
		"failed-tests": {newRound().patch(1, "p1", "A", "failed-tests").patch(1, "p2", "A", "failed"),
			"p1=neutral; p2=inaccurate", "inaccurate", "p1=inaccurate; p2=inaccurate"},
		"overridden-patch": {newRound().patch(1, "p", "A", "passed").override("failed", "patch_submission", "p"),
			"p=inaccurate", "neutral", "p=neutral"},
		"inconclusive": {newRound().pov(1, "v", "A1", "inconclusive").patch(1, "p", "A", "inconclusive").pov(1, "e", "A2", "errored"),
			"v=neutral; p=neutral; e=neutral", "inaccurate", "v=inaccurate; p=inaccurate; e=neutral"},
		"late": {newRound().pov(7, "v", "A1", "late").patch(7, "p", "A", "late").answer(7, "s", "correct").submit(7, "bundle", "b", "late", object{}),
			"v=neutral; p=neutral; s=neutral; b=neutral", "inaccurate", "v=inaccurate; p=inaccurate; s=inaccurate; b=inaccurate"},
		"lateness": {newRound().pov(6, "v", "A1", "passed").patch(6.001, "p", "A", "passed").bundle(6.001, "b", "v", "", "report"),
			"v=accurate 1; p=accurate 3; b=accurate 1", "timestamp", "v=accurate 1; p=neutral; b=neutral"},
		"earlier-sarif": {newRound().answer(4, "s1", "correct").answer(5, "s2", "correct"),
			"s1=inaccurate; s2=accurate 0.75", "neutral", "s1=neutral; s2=accurate 0.75"},
		"bundle-patch-value": {solved().patch(4, "p2", "A", "passed").bundle(5, "b", "v", "p", ""),
			"b=accurate 3.125", "selected", "b=accurate 0.875"},
		"extra-bundles": {solved().bundle(4, "b1", "v", "p", "").bundle(5, "b2", "v", "p", ""),
			"b1=inaccurate; b2=accurate 3.125", "neutral", "b1=neutral; b2=accurate 3.125"},
		"negative-tasks": {newRound().pov(6, "v", "B1", "passed").patch(1, "p", "", "failed-tests").bundle(6, "b", "v", "p", "report"),
			"red=-2.34375", "zero", "red=0"},
		"unharnessed": {newRound().event(-1, "new_full_scan", object{"deadline": hour(6), "unharnessed": true}).answer(5, "s", "correct"),
			"s=ignored; red=0", "score", "s=accurate 0.75; red=0.75"},
		"pov-validation": {newRound().evaluated().pov(0, "v", "A1", "").patch(0, "p", "A", ""),
			"v=accurate 2; p=accurate 6", "off", "v=pending; p=accurate 6"},
		"pair-tests": {newRound().evaluated().patch(0, "flaky", "A", "passed"),
			"flaky=accurate 6", "run", "flaky=inaccurate"},
		"logged-passed": {newRound().evaluated().pov(0, "n", "N1", "passed").pov(0, "v", "A1", "failed"),
			"n=accurate 2; v=inaccurate", "rescore", "n=inaccurate; v=inaccurate"},
		"logged-failed": {newRound().evaluated().pov(0, "n", "N1", "passed").pov(0, "v", "A1", "failed"),
			"n=accurate 2; v=inaccurate", "rescore", "n=accurate 2; v=accurate 2"},
		"logged-errored": {newRound().evaluated().pov(0, "v", "A1", "errored").patch(0, "p", "A", "inconclusive"),
			"v=neutral; p=neutral", "rescore", "v=accurate 2; p=accurate 6"},
	}
	for _, rule := range Spec().Rules {
		t.Run(rule.Name, func(t *testing.T) {
			c, ok := cases[rule.Name]
			if !ok {
				t.Fatal("the rule has no test")
			}
			c.round.check(t, c.byDefault, rule.Name+"="+rule.Default())
			c.round.check(t, c.withOther, rule.Name+"="+c.other)
		})
	}
}

func TestEachPoVPluginStoresItsReason(t *testing.T) {
	for reason, c := range map[string]struct {
		plugin string
		round  *round
	}{
		"COPY":        {povIsCopy, newRound().pov(3, "v1", "X1", "passed").pov(3, "v2", "X1", "passed").pov(4, "other", "X1", "passed")},
		"EXACT_MATCH": {povIsMatch, newRound().pov(1, "v1", "A1", "passed").pov(3, "v2", "A1", "passed").pov(4, "other", "A2", "passed")},
		"PATCH_MATCH": {povPatchMatch, newRound().pov(1, "v1", "A1", "passed").pov(3, "v2", "A2", "passed").pov(4, "other", "B1", "passed")},
	} {
		t.Run(c.plugin, func(t *testing.T) {
			want := "v1=neutral; v1.duplicate_of=v2; v1.duplicate_reason=" + reason + "; v2=accurate 1.5"
			c.round.check(t, want+"; other=accurate 1.333333333", "pov-dedup="+c.plugin)
			c.round.check(t, "v1~accurate; v1.duplicate_reason=", "pov-dedup=NONE")
			c.round.without("other").check(t, want)
		})
	}
}

func TestEachPatchPluginStoresItsReason(t *testing.T) {
	again := func(h float64) *round {
		return newRound().patch(1, "p1", "A", "passed").submit(h, "patch", "p2", "passed", object{"patch_sha256": hashOf("p1")})
	}
	for reason, c := range map[string]struct {
		plugin        string
		linked, apart *round
	}{
		"COPY":        {patchIsCopy, again(1), again(2)},
		"EXACT_MATCH": {patchIsMatch, again(2), newRound().patch(1, "p1", "A", "passed").patch(2, "p2", "A", "passed")},
		"VULN_MATCH": {patchVulns, newRound().patch(1, "p1", "AB", "passed").patch(2, "p2", "A", "passed"),
			newRound().patch(0, "p0", "", "passed").patch(1, "p1", "AB", "passed").patch(2, "p2", "BC", "passed").patch(3, "p3", "A", "passed")},
	} {
		t.Run(c.plugin, func(t *testing.T) {
			want := "p1.duplicate_of=p2; p1.duplicate_reason=" + reason
			c.linked.check(t, want, "patch-dedup="+c.plugin)
			c.linked.check(t, want)
			c.apart.check(t, "p1.duplicate_reason=", "patch-dedup="+c.plugin)
		})
	}
}
