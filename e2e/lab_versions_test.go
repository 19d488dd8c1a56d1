package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

const (
	datedPolicy = `name: lab
memcheck: off
time_zone: UTC
deadline: {due: 2020-03-15 17:00, penalty: 20}
compile: {source_file: main.py}
run: {test_cases: [{name: one, expected_output_file: yes.txt}]}
`
	saysYes = "print('yes')\n"
	saysNo  = "print('no')\n"
)

// datedLab returns a folder with a policy that is long past its deadline.
func datedLab(t *testing.T) (dir, policy string) {
	testenv.Require(t, "bwrap")
	testenv.Require(t, "python3")
	dir = t.TempDir()
	write(t, dir, "expected_outputs/yes.txt", "yes\n")
	return dir, write(t, dir, "policy.yml", datedPolicy)
}

func (s *site) wantVersions(entrant, points string) {
	s.t.Helper()
	var want []row
	for figure := range strings.FieldsSeq(points) {
		want = append(want, row{"points": figure})
	}
	wantRows(s.t, s.rows("results", "lab", "--entrant", entrant), want)
}

func TestAnUnchangedFolderUndoesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve()
	dir, policy := datedLab(t)
	class, late := filepath.Join(dir, "class"), filepath.Join(dir, "late")
	write(t, class, "ada.py", saysNo)
	write(t, class, "bo/main.py", saysNo)
	write(t, late, "bo/main.py", saysYes)
	s.run("score", "lab", policy, class)
	s.run("score", "lab", policy, late)
	s.run("submit", "lab", write(t, dir, "main.py", saysYes), "--entrant", "ada")
	want := []row{{"score": "100"}, {"score": "80"}}
	wantRows(t, s.rows("score", "lab", policy, class, "--roster", write(t, dir, "roster.csv", "id,folder\nu1,ada\nu2,bo\n")), want)

	// This policy gives ada's lone file another name.
	s.run("score", "lab", write(t, dir, "renamed.yml", strings.Replace(datedPolicy, "main.py", "other.py", 1)), class)
	wantRows(t, s.rows("score", "lab", policy, class), want)
	write(t, class, "bo/main.py", "")
	wantRows(t, s.rows("score", "lab", policy, class), want)

	for _, source := range []string{saysYes + "# again\n", saysNo} {
		write(t, class, "ada.py", source)
		s.run("score", "lab", policy, class)
	}
	s.wantVersions("ada", "0 80 100 0")
	for _, name := range []string{"u1", "ada"} {
		wantRows(t, s.rows("submit", "lab", filepath.Join(dir, "main.py"), "--entrant", name), []row{{"entrant": "u1", "submission": "5"}})
	}
	s.run("submit", "lab", write(t, late, "main.py", saysNo), "--entrant", "ada")
	wantRows(t, s.rows("submit", "lab", filepath.Join(dir, "main.py"), "--entrant", "u1"), []row{{"submission": "7", "points": "80"}})
}

func TestATimeStaysWithItsVersion(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve()
	dir, policy := datedLab(t)
	const sunday, wednesday = "ines,2020-03-15 12:00,\n", "ines,2020-03-18 12:00,\n"
	score := func(times string, folder ...string) {
		t.Helper()
		table := write(t, dir, "times.csv", "student,time,extension\n"+times)
		s.run(append([]string{"score", "lab", "--rule", "counts=best", "--times", table, policy}, folder...)...)
	}
	first, second := filepath.Join(dir, "first"), filepath.Join(dir, "second")
	write(t, first, "ines/main.py", saysYes)
	write(t, second, "ines/main.py", saysYes+"# tidied\n")
	score(wednesday)
	s.run("score", "lab", policy, first)
	s.wantVersions("ines", "80")
	score(wednesday, second)
	s.wantVersions("ines", "80 80")
	score(sunday + wednesday)
	s.wantVersions("ines", "100 80")
	score(wednesday, first)
	score(wednesday, second)
	s.wantVersions("ines", "100 80")
	score("ines,,2020-03-19\n")
	score(wednesday)
	s.wantVersions("ines", "100 100")
}

func TestTheRosterHoldsForEveryCommand(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	dir, policy := datedLab(t)
	const body = "def f(n):\n    total = 0\n    for i in range(n):\n        total += i * i - n\n        if total > n + i:\n            total = total // 2 + i\n    return total\nf(3)\n"
	write(t, dir, "class/ada/main.py", body+saysYes)
	write(t, dir, "class/bo/main.py", body+saysYes)
	roster := write(t, dir, "roster.csv", "id,folder,email\nu1,ada,ada@example.org\nu2,bo,\n")
	s.run("score", "lab", policy, filepath.Join(dir, "class"), "--roster", roster, "--rule", "counts=best")
	ada, stranger, organiser := s.token("--entrant", "ada@example.org", "--contest", "lab"), s.token("--entrant", "adda"), s.token("organiser")
	srv := s.serve("--terminals")

	status, answer := srv.as(ada).upload("/v1/contests/lab/submissions", "file", "main.py", saysNo)
	wantEqual(t, "status", status, http.StatusAccepted)
	wantText(t, answer, `"entrant":"u1"`, `"submission":"2"`)
	status, answer = srv.as(stranger).upload("/v1/contests/lab/submissions", "file", "main.py", saysNo)
	wantEqual(t, "a stranger is refused", status >= http.StatusBadRequest, true)
	wantNone(t, answer, "u1")
	s.run("catch-up")
	wantRows(t, s.rows("similar", "lab"), []row{{"entrant_a": "u1", "entrant_b": "u2", "similarity": "1"}})
	wantText(t, s.run("similar", "lab", "--pair", "ada,bo").stdout, "u1 and u2")
	for query, found := range map[string]bool{"u1&submission=1": true, "ada&submission=2": true, "u1&submission=3": false} {
		status, _ := srv.as(organiser).do(http.MethodPost, "/v1/contests/lab/terminals?task=lab&entrant="+query, nil)
		wantEqual(t, "a terminal opens on "+query, status < http.StatusBadRequest, found)
	}
	wantRows(t, s.override("lab", "points", "--entrant", "ada@example.org", "--value", "1")[:1], []row{{"entrant": "u1"}})

	for _, command := range [][]string{
		{"submit", "lab", filepath.Join(dir, "class/ada"), "--entrant", "adda"},
		{"tokens", "add", "--entrant", "adda", "--contest", "lab"},
		{"score", "lab", policy, "--times", write(t, dir, "times.csv", "student,time\nadda,2020-01-01\n")},
		{"score", "lab", write(t, dir, "extended.yml", strings.Replace(datedPolicy, "penalty: 20", "penalty: 20, extensions: {adda: 2021-01-01}", 1))},
	} {
		wantText(t, s.exits(1, command...).stderr, `did you mean "ada", who is u1?`)
	}
	wantRows(t, s.rows("leaderboard", "lab"), []row{{"entrant": "u1"}, {"entrant": "u2"}})
}
