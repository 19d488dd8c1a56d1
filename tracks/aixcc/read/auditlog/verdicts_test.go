package auditlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/schemas"
)

const verdictsHeader = "task_id,patch_sha256,testcase_sha256,status"

// hashes stands for the 64-digit hashes in a table.
var hashes = strings.NewReplacer("#a", strings.Repeat("a", 64), "#A", strings.Repeat("A", 64),
	"#1", strings.Repeat("1", 64), "#2", strings.Repeat("2", 64))

func readTable(t *testing.T, rows ...string) (*Verdicts, []string) {
	t.Helper()
	verdicts, err := ReadVerdicts(save(t, hashes.Replace(strings.Join(rows, "\n"))))
	logtest.Must(t, err)
	facts, err := verdicts.Facts()
	logtest.Must(t, err)
	var texts []string
	for _, fact := range facts {
		texts = append(texts, fact.Task+" "+string(fact.Data))
	}
	return verdicts, texts
}

func TestVerdictsDoNotDependOnHowTheTableIsSaved(t *testing.T) {
	want := []string{
		hashes.Replace(`t {"patch_sha256":"#a","stopped":[],"survived":["#1"]}`),
		hashes.Replace(`t {"patch_sha256":"#a","stopped":["#1","#2"],"survived":[]}`),
		hashes.Replace(`t {"patch_sha256":"#a","fuzzer_name":"f","stopped":["#2"],"survived":[]}`),
	}
	for _, rows := range [][]string{
		{verdictsHeader + ",fuzzer_name", "t,#a,#1,passed,", "t,#a,#2,passed,", "t,#a,#1,failed,", "t,#a,#2,passed,f"},
		{"\uFEFFVerdicts\r", "Fuzzer Name;Status;Task ID;Patch SHA256;Testcase SHA256\r",
			"f;passed;t;#a;#2\r", ";FAILED;t;#A;#1\r", "\r", ";passed;t;#a;#2\r", ";Passed;t;#a;#1\r", ";passed;t;#a;#2\r"},
	} {
		if _, got := readTable(t, rows...); !slices.Equal(got, want) {
			t.Errorf("facts = %q, want %q", got, want)
		}
	}
}

func TestBadVerdictRowsAreDeadLetters(t *testing.T) {
	v, facts := readTable(t, verdictsHeader, ",#a,#1,passed", "t,abc,#1,passed", "t,#a", "t,#a,#1,errored", "t,#a,#2,failed")
	if len(facts) != 1 || v.Rows != 1 || v.Problems.Count != 3 || !maps.Equal(v.Undecided, map[string]int{"errored": 1}) {
		t.Errorf("read %+v, want a verdict, 3 problems and an undecided row", v)
	}
	log := stagetest.NewLog(t)
	logtest.Must(t, v.PublishRejected(t.Context(), log, "c"))
	want := []string{":2 task_id is empty", `:3 patch_sha256 "abc" is not a SHA-256`, ":4 "}
	if got := stagetest.DeadLetters(t, log); !slices.EqualFunc(got, want, func(d schemas.DeadLetter, start string) bool {
		return d.Contest == "c" && strings.HasPrefix(d.Source+" "+d.Reason, v.path+start)
	}) {
		t.Errorf("dead letters = %+v, want %q", got, want)
	}
}

func TestManyVerdictsOfOnePatchAreSplit(t *testing.T) {
	rows := []string{verdictsHeader}
	for i := range testcasesPerFact + 1 {
		rows = append(rows, fmt.Sprintf("t,#a,%064x,passed", i))
	}
	if _, facts := readTable(t, rows...); len(facts) != 2 || !strings.Contains(facts[1], fmt.Sprintf(`["%064x"]`, testcasesPerFact)) {
		t.Errorf("facts = %.200q, want a second one with the last testcase", facts)
	}
}

func TestVerdictsNeedEveryColumn(t *testing.T) {
	_, err := ReadVerdicts(save(t, "task_id,patch_sha256,status\n"))
	if err == nil || !strings.Contains(err.Error(), "testcase_sha256") {
		t.Errorf("ReadVerdicts = %v, want an error that names the column", err)
	}
}
