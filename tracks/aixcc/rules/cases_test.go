package rules

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const repo = "../../../"

// readTable returns a CSV's rows by column name, or nil if there is no such file.
func readTable(path string) []map[string]string {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	records := must(csv.NewReader(strings.NewReader(string(must(data, err)))).ReadAll())
	var rows []map[string]string
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func eachCase(t *testing.T, test func(t *testing.T, dir string, facts []schemas.Fact)) {
	logs := must(filepath.Glob(repo + "testdata/aixcc/*/audit.jsonl"))
	if len(logs) == 0 {
		t.Fatal("found no cases")
	}
	for _, log := range logs {
		dir := filepath.Dir(log)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			facts := factsOf(strings.Split(string(must(os.ReadFile(log))), "\n"))
			for _, row := range readTable(dir + "/verdicts.csv") {
				v := event.Verdicts{Patch: event.Hash(row["patch_sha256"]), Fuzzer: row["fuzzer_name"], Sanitizer: row["sanitizer"]}
				facts = append(facts, verdictFact(row["task_id"], row["status"], v, event.Hash(row["testcase_sha256"])))
			}
			test(t, dir, facts)
		})
	}
}

func checkRow(t *testing.T, want map[string]string, score float64, provisional bool, figures map[string]float64) {
	t.Helper()
	for column, text := range want {
		got, ok := figures[column]
		switch column {
		case "rank", "task", "entrant":
			continue
		case "provisional":
			if strconv.FormatBool(provisional) != text {
				t.Errorf("%s %s: provisional = %t", want["task"], want["entrant"], provisional)
			}
			continue
		case "score":
			got, ok = score, true
		}
		if !ok || !near(got, text) {
			t.Errorf("%s %s: %s = %v, want %s", want["task"], want["entrant"], column, got, text)
		}
	}
}

func near(got float64, want string) bool {
	return math.Abs(got-must(strconv.ParseFloat(want, 64))) <= 1e-9
}

func TestCasesGiveTheExpectedBoard(t *testing.T) {
	eachCase(t, func(t *testing.T, dir string, facts []schemas.Fact) {
		entries, want := grade(facts, len(facts), runWith()).Board.Entries, readTable(dir+"/expected.csv")
		if len(entries) != len(want) {
			t.Fatalf("the board has %d teams, want %d", len(entries), len(want))
		}
		for i, entry := range schemas.Rank(entries) {
			if entry.Entrant != want[i]["entrant"] || strconv.Itoa(entry.Rank) != want[i]["rank"] {
				t.Fatalf("%s has rank %d, want %v", entry.Entrant, entry.Rank, want[i])
			}
			checkRow(t, want[i], *entry.Score, entry.Provisional, entry.Figures)
		}
	})
}

func TestCasesGiveTheExpectedTaskScores(t *testing.T) {
	eachCase(t, func(t *testing.T, dir string, facts []schemas.Fact) {
		want := readTable(dir + "/expected_tasks.csv")
		if want == nil {
			t.Skip("the case has no expected_tasks.csv")
		}
		scores := map[[2]string]*schemas.TaskScore{}
		for _, task := range grade(facts, len(facts), runWith()).Tasks {
			for _, sheet := range task.Sheets {
				if sheet.Score != nil {
					scores[[2]string{sheet.Task, sheet.Entrant}] = sheet.Score
				}
			}
		}
		if len(scores) != len(want) {
			t.Errorf("there are %d task scores, want %d", len(scores), len(want))
		}
		for _, row := range want {
			score := scores[[2]string{row["task"], row["entrant"]}]
			if score == nil {
				t.Fatalf("%s has no score on %s", row["entrant"], row["task"])
			}
			checkRow(t, row, score.Points, score.Provisional, score.Figures)
		}
	})
}

func TestAccuracyMultiplierMatchesTheOfficialRows(t *testing.T) {
	rows := readTable(repo + "../shared/data/aixcc/scores_by_team_and_task.sample.csv")
	if rows == nil {
		t.Skip("the official sample is not here")
	}
	for _, row := range rows {
		am := accuracyMultiplier(must(strconv.Atoi(row["total_accurate_submission_count"])), must(strconv.Atoi(row["total_inaccurate_submission_count"])))
		score := am * must(strconv.ParseFloat(row["challenge_score"], 64))
		if !near(am, row["accuracy_multiplier"]) || !near(score, row["accuracy_multiplied_challenge_score"]) {
			t.Errorf("AM = %v and score = %v for %v", am, score, row)
		}
	}
}

// checkAnyOrder shuffles and repeats the facts, and grades them at once, in
// batches and one at a time.
func checkAnyOrder(t *testing.T, random *rand.Rand, facts []schemas.Fact, rules ...string) {
	t.Helper()
	run := runWith(rules...)
	want := grade(facts, len(facts), run)
	for _, batch := range []int{2 * len(facts), 17, 1} {
		mixed := slices.Clone(facts)
		for range len(facts) / 4 {
			mixed = append(mixed, facts[random.IntN(len(facts))])
		}
		random.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
		requireSame(t, grade(mixed, batch, run), want)
	}
}

func TestCasesIgnoreOrderAndRepetition(t *testing.T) {
	eachCase(t, func(t *testing.T, _ string, facts []schemas.Fact) {
		checkAnyOrder(t, rand.New(rand.NewPCG(1, 1)), facts)
	})
}

// Few ids and few times make lines disagree, tie, and move between tasks and teams.
func TestConflictingLogsIgnoreOrderAndRepetition(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 2))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		r := newRound()
		for range 40 {
			r.on(pick("task", "task", "task", "task", "second", "third")).as(pick("red", "red", "blue"))
			h, pov, patch, bundle := float64(1+2*random.IntN(4)), pick("v1", "v2", "v3", "v4"), pick("p1", "p2", "p3"), pick("b1", "b2", "b3")
			status := pick("passed", "passed", "passed", "passed", "failed", "failed-tests", "errored", "inconclusive", "late", "")
			actions := []func(){
				func() { r.pov(h, pov, pick("A0", "A1", "B1", "X1"), status) },
				func() { r.patch(h, patch, pick("A", "AB", "BX", "", "?"), status) },
				func() { r.bundle(h, bundle, pick(pov, pov, ""), pick(patch, patch, ""), pick("report", "")) },
				func() { r.answer(h, pick("s1", "s2"), pick("correct", "incorrect")) },
				func() { r.row(pick(patch, "refA"), pick("A1", "B1"), pick("passed", "failed"), pick("", "fuzz"), "") },
				func() { r.truth(h, pick("A", "B", "")) },
				func() { r.event(h, "new_full_scan", object{"deadline": hour(6), "unharnessed": random.IntN(4) == 0}) },
				func() { r.event(h, "bundle_delete", object{"bundle_id": "b3"}) },
				func() {
					r.override(pick("ignore", "failed"), pick("pov_submission", "patch_submission"), pick("v4", "p3"))
				},
				func() { r.override("ignore", pick("team", "task"), pick("blue", "third")) },
			}
			actions[random.IntN(1+random.IntN(len(actions)))]()
		}
		var rules []string
		for _, rule := range Spec().Rules {
			rules = append(rules, rule.Name+"="+pick("default", pick(rule.Values...)))
		}
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { checkAnyOrder(t, random, r.facts(), rules...) })
	}
}
