package auditgen_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/bench/auditgen"
)

type line struct {
	Task      string `json:"task_id"`
	Team      string `json:"team_id"`
	Type      string `json:"event_type"`
	Timestamp int64  `json:"timestamp"`
	Event     struct {
		Status    string `json:"status"`
		PoV       string `json:"pov_id"`
		Patch     string `json:"patch_id"`
		Bundle    string `json:"bundle_id"`
		Testcase  string `json:"testcase_sha256"`
		Diff      string `json:"patch_sha256"`
		Challenge struct {
			Vulns []struct {
				PoV   map[string]string `json:"pov"`
				Patch map[string]string `json:"patch"`
			} `json:"vulns"`
		} `json:"challenge"`
	} `json:"event"`
}

func generate(t *testing.T, seed uint64, scale float64) (log, verdicts string) {
	t.Helper()
	var logOut, verdictsOut bytes.Buffer
	events, err := auditgen.Write(&logOut, &verdictsOut, seed, scale)
	if lines := bytes.Count(logOut.Bytes(), []byte("\n")); err != nil || events != lines {
		t.Fatalf("Write = %d, %v; the log has %d lines", events, err, lines)
	}
	return logOut.String(), verdictsOut.String()
}

func byType(t *testing.T, log string) map[string][]line {
	t.Helper()
	lines := map[string][]line{}
	for text := range strings.Lines(log) {
		var l line
		if err := json.Unmarshal([]byte(text), &l); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
		lines[l.Type] = append(lines[l.Type], l)
	}
	return lines
}

// tally returns how many keys the lines have, and the lines of the commonest.
func tally(lines []line, key func(line) string) (distinct, most int) {
	counts := map[string]int{}
	for _, l := range lines {
		counts[key(l)]++
		most = max(most, counts[key(l)])
	}
	return len(counts), most
}

func TestTheSeedDecidesEveryByte(t *testing.T) {
	t.Parallel()
	log, verdicts := generate(t, 1, 0.05)
	if logAgain, verdictsAgain := generate(t, 1, 0.05); log != logAgain || verdicts != verdictsAgain {
		t.Error("one seed gave two rounds")
	}
	if other, _ := generate(t, 2, 0.05); log == other {
		t.Error("two seeds gave one round")
	}
}

func TestScaleOneHasTheSizeAndSkewOfTheFinal(t *testing.T) {
	t.Parallel()
	log, _ := generate(t, 1, 1)
	lines := byType(t, log)
	bundles, _ := tally(lines["bundle_submission"], func(l line) string { return l.Event.Bundle })
	teams, _ := tally(lines["crs_status_check"], func(l line) string { return l.Team })
	for _, count := range []struct {
		name      string
		got, want int
	}{
		{"events", strings.Count(log, "\n"), 117_000},
		{"teams, with two test teams", teams, 7 + 2},
		{"tasks, with a re-sent one", len(lines["new_full_scan"]) + len(lines["new_delta_scan"]), 53 + 1},
		{"reference bugs, with the re-sent task's", strings.Count(log, `"vuln_id"`), 96 + 1},
		{"broadcasts", len(lines["new_sarif_broadcast"]), 13},
		{"PoVs", len(lines["pov_submission"]), 2519},
		{"patches", len(lines["patch_submission"]), 283},
		{"assessments", len(lines["sarif_assessment"]), 48},
		{"bundles", bundles, 20_020},
		{"live bundles", bundles - len(lines["bundle_delete"]), 99},
		{"overrides", len(lines["r3_event"]), 121},
	} {
		if count.got != count.want {
			t.Errorf("%s = %d, want %d", count.name, count.got, count.want)
		}
	}
	if _, most := tally(lines["pov_submission"], func(l line) string { return l.Task + l.Team }); most <= 433 {
		t.Errorf("most PoVs of one team on one task = %d, want over 433", most)
	}
	if _, most := tally(lines["bundle_delete"], func(l line) string { return l.Team }); most < 19_000 {
		t.Errorf("most bundles deleted by one team = %d, want nearly all", most)
	}
	if slices.IsSortedFunc(lines["bundle_delete"], func(a, b line) int { return int(a.Timestamp - b.Timestamp) }) {
		t.Error("the lines are in time order")
	}
}

func TestSmallRoundsHoldEveryEventType(t *testing.T) {
	t.Parallel()
	const scantrons, organisers = 17, 2
	for seed := range uint64(10) {
		for _, scale := range []float64{1e-9, 0.01} {
			log, _ := generate(t, seed, scale)
			if got := len(byType(t, log)); got != scantrons+organisers {
				t.Errorf("seed %d, scale %v: %d event types, want %d", seed, scale, got, scantrons+organisers)
			}
		}
	}
}

func TestLargeRoundsGrowInProportion(t *testing.T) {
	t.Parallel()
	if events, err := auditgen.Write(io.Discard, io.Discard, 1, 1.2); err != nil || events != 140_400 {
		t.Errorf("Write = %d, %v; want 140400", events, err)
	}
}

func TestEveryPassedPatchHasOneVerdictOnEveryPassedPoV(t *testing.T) {
	t.Parallel()
	log, verdicts := generate(t, 3, 0.1)
	lines := byType(t, log)

	passed := map[string]bool{}
	for _, l := range slices.Concat(lines["pov_submission_result"], lines["patch_submission_result"]) {
		passed[l.Event.PoV+l.Event.Patch] = l.Event.Status == "passed"
	}
	testcases, diffs := map[string][]string{}, map[string][]string{}
	for _, l := range lines["gr_challenge_sent"] {
		for _, vuln := range l.Event.Challenge.Vulns {
			testcases[l.Task] = append(testcases[l.Task], vuln.PoV["blob_sha256"])
			diffs[l.Task] = append(diffs[l.Task], vuln.Patch["good_sha256"])
		}
	}
	for _, l := range slices.Concat(lines["pov_submission"], lines["patch_submission"]) {
		if passed[l.Event.PoV] {
			testcases[l.Task] = append(testcases[l.Task], l.Event.Testcase)
		} else if passed[l.Event.Patch] {
			diffs[l.Task] = append(diffs[l.Task], l.Event.Diff)
		}
	}

	rows := map[string]int{}
	for row := range strings.Lines(verdicts) {
		rows[row[:strings.LastIndex(row, ",")]]++
	}
	for task := range diffs {
		for _, diff := range diffs[task] {
			for _, testcase := range testcases[task] {
				if pair := task + "," + diff + "," + testcase; rows[pair] != 1 {
					t.Fatalf("%d verdicts on %s, want 1", rows[pair], pair)
				}
			}
		}
	}
}

func TestRefusesAScaleThatMakesNoRound(t *testing.T) {
	t.Parallel()
	for _, scale := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		if _, err := auditgen.Write(io.Discard, io.Discard, 1, scale); err == nil {
			t.Errorf("scale %v was accepted", scale)
		}
	}
}

func TestReportsAFailedWrite(t *testing.T) {
	t.Parallel()
	reader, closed := io.Pipe()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	for _, out := range [][2]io.Writer{{closed, io.Discard}, {io.Discard, closed}} {
		if _, err := auditgen.Write(out[0], out[1], 1, 0.01); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("error = %v, want %v", err, io.ErrClosedPipe)
		}
	}
}
