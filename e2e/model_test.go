package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

const modelPolicy = `name: week
memcheck: off
time_zone: UTC
deadline: {due: 2020-03-15 17:00, penalty: 20}
compile: {source_file: main.py}
run:
  test_cases:
    - {name: one, input: "1", expected_output_file: yes.txt}
    - {name: two, input: "2", expected_output_file: yes.txt}
`

var modelStudents = []string{"adaeze", "bohdan", "cyrene"}

type modelVersion struct {
	grade   float64
	ignored bool
}

// modelClass is all that decides a board.
type modelClass struct {
	versions map[string][]modelVersion
	bonus    map[string]float64
	rostered bool
	// best is main's rule. The backfilled run always counts the best version.
	best, promoted bool
}

func (c modelClass) clone() *modelClass {
	c.versions, c.bonus = maps.Clone(c.versions), maps.Clone(c.bonus)
	for name, versions := range c.versions {
		c.versions[name] = slices.Clone(versions)
	}
	return &c
}

func (c modelClass) id(student string) string {
	if c.rostered {
		return "id-" + student
	}
	return student
}

func (c modelClass) grade(student string) (grade float64) {
	for _, version := range c.versions[student] {
		if !version.ignored && (version.grade > grade || !c.best && !c.promoted) {
			grade = version.grade
		}
	}
	return grade
}

func (c modelClass) board() map[string]float64 {
	board := map[string]float64{}
	for _, student := range modelStudents {
		if c.rostered || len(c.versions[student]) > 0 {
			board[c.id(student)] = c.grade(student) + c.bonus[student]
		}
	}
	return board
}

// week plays an instructor's and students' actions on a real deployment, and on a model.
type week struct {
	*site
	dice   *rand.Rand
	dir    string
	srv    *server
	tokens map[string]string // by student, with "" for the instructor's
	last   []string          // the last `score lab`
	edits  int

	now                modelClass
	frozen             *modelClass
	public, backfilled bool
}

func TestRandomWeeksAgreeWithAModel(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap")
	testenv.Require(t, "python3")
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := newWeek(t, seed)
			deck := []func(string) string{
				w.scoreFolder, w.scoreFolder, w.scoreFolder, w.handIn, w.handIn, w.handIn, w.repeat, w.repeat, w.addRoster, w.addPoints,
				w.ignore, w.freeze, w.backfill, w.backfill, w.setCounts, w.setVisibility, w.restart,
			}
			deck = slices.Concat(deck, deck)
			w.dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
			for _, act := range slices.Insert(deck, 0, w.scoreFolder) {
				t.Log(act(modelStudents[w.dice.IntN(len(modelStudents))]))
				w.checkGrades()
				w.checkVisibility()
			}
		})
	}
}

func newWeek(t *testing.T, seed uint64) *week {
	w := &week{site: newSite(t), dice: rand.New(rand.NewPCG(seed, 13)), dir: t.TempDir()}
	w.now = modelClass{versions: map[string][]modelVersion{}, bonus: map[string]float64{}}
	write(t, w.dir, "expected_outputs/yes.txt", "yes\n")
	write(t, w.dir, "policy.yml", modelPolicy)
	w.tokens = map[string]string{"": w.token("--role", "organiser")}
	w.srv = w.serve()
	for _, student := range modelStudents {
		w.tokens[student] = w.token("--role", "entrant", "--entrant", student)
	}
	return w
}

// program is one that nobody has handed in yet.
func (w *week) program() (source string, grade float64) {
	passes := w.dice.IntN(3)
	w.edits++
	return fmt.Sprintf("print('yes' if int(input()) <= %d else 'no') # edit %d\n", passes, w.edits), 50 * float64(passes)
}

func (w *week) scoreFolder(student string) string {
	source, grade := w.program()
	write(w.t, w.dir, "class/"+student+"/main.py", source)
	w.last = []string{"score", "lab", filepath.Join(w.dir, "policy.yml"), filepath.Join(w.dir, "class")}
	at := []string{"", "2020-03-15 12:00", "2020-03-18 12:00"}[w.dice.IntN(3)]
	if at != "" {
		w.last = append(w.last, "--times", write(w.t, w.dir, "times.csv", "student,time\n"+student+","+at+"\n"))
	}
	if at > "2020-03-16" {
		grade *= 0.8
	}
	w.run(w.last...)
	w.now.versions[student] = append(w.now.versions[student], modelVersion{grade: grade})
	return fmt.Sprintf("score a folder in which %s has work worth %g, timed %q", student, grade, at)
}

func (w *week) repeat(string) string {
	w.run(w.last...)
	return "repeat the last score lab"
}

func (w *week) handIn(student string) string {
	source, grade := w.program()
	if status, body := w.srv.as(w.tokens[student]).upload("/v1/contests/week/submissions", "file", "main.py", source); status != http.StatusAccepted {
		w.t.Fatalf("%s hands in: %d %s", student, status, body)
	}
	w.run("catch-up")
	w.now.versions[student] = append(w.now.versions[student], modelVersion{grade: grade * 0.8})
	return fmt.Sprintf("%s hands in late, for %g", student, grade*0.8)
}

func (w *week) addRoster(string) string {
	roster := "id,folder\n"
	for _, student := range modelStudents {
		roster += "id-" + student + "," + student + "\n"
	}
	w.run("score", "lab", filepath.Join(w.dir, "policy.yml"), "--roster", write(w.t, w.dir, "roster.csv", roster))
	w.now.rostered = true
	return "add the roster"
}

func (w *week) addPoints(student string) string {
	if len(w.now.versions[student]) == 0 {
		return w.handIn(student)
	}
	w.now.bonus[student] = float64(1 + w.edits)
	w.override("week", "points", "--entrant", w.now.id(student), "--value", strconv.Itoa(1+w.edits))
	return fmt.Sprintf("give %s %g points", student, w.now.bonus[student])
}

func (w *week) ignore(student string) string {
	if len(w.now.versions[student]) == 0 {
		return w.scoreFolder(student)
	}
	i := w.dice.IntN(len(w.now.versions[student]))
	w.override("week", "ignore", "--entrant", w.now.id(student), "--submission", strconv.Itoa(i+1))
	w.now.versions[student][i].ignored = true
	// This is a verdict on earlier work, which a frozen board takes if it knows the student by that id.
	if w.frozen != nil && w.frozen.rostered == w.now.rostered && i < len(w.frozen.versions[student]) {
		w.frozen.versions[student][i].ignored = true
	}
	return fmt.Sprintf("ignore version %d of %s", i+1, student)
}

func (w *week) set(setting string) string {
	w.run("contests", "set", "week", setting)
	return setting
}

func (w *week) freeze(string) string {
	if w.frozen != nil && w.dice.IntN(2) == 0 {
		w.frozen = nil
		return w.set("freeze=off")
	}
	w.frozen = w.now.clone()
	return w.set("freeze=now")
}

func (w *week) setCounts(string) string {
	w.now.best = !w.now.best
	return w.set(map[bool]string{true: "counts=best", false: "counts=latest"}[w.now.best])
}

func (w *week) setVisibility(string) string {
	w.public = !w.public
	return w.set(map[bool]string{true: "visibility=public", false: "visibility=private"}[w.public])
}

func (w *week) backfill(string) string {
	command := []string{"promote", "week", "kind"}
	switch {
	case !w.backfilled:
		command, w.backfilled = []string{"backfill", "week", "--run", "kind", "--rule", "counts=best"}, true
	case w.now.promoted:
		command, w.now.promoted = append(command, "--undo"), false
	default:
		w.now.promoted = true
	}
	w.run(command...)
	return strings.Join(command, " ")
}

func (w *week) restart(string) string {
	check(w.t, w.srv.stop())
	w.srv = w.serve()
	return "restart the server"
}

func (w *week) checkGrades() {
	got := map[string]float64{}
	for _, r := range parseRows(w.t, w.run("gradebook", "week").stdout) {
		got[r["entrant"]], _ = strconv.ParseFloat(r["score"], 64)
	}
	if want := w.now.board(); !maps.Equal(got, want) {
		w.t.Fatalf("the gradebook has %v, want %v", got, want)
	}
}

// awaitBoard waits for a caller to be shown a board or, given nil, to be refused one.
func (w *week) awaitBoard(who string, srv *server, want map[string]float64) {
	eventually(w.t, fmt.Sprintf("%s sees %v", who, want), func() bool {
		status, body := srv.do(http.MethodGet, "/v1/contests/week/leaderboard", nil)
		if status != http.StatusOK {
			return want == nil && status == http.StatusNotFound
		}
		got := map[string]float64{}
		for _, entry := range decode[[]struct {
			Entrant string
			Score   float64
		}](w.t, body) {
			got[entry.Entrant] = entry.Score
		}
		return want != nil && maps.Equal(got, want)
	})
}

func (w *week) checkVisibility() {
	w.awaitBoard("the instructor", w.srv.as(w.tokens[""]), w.now.board())
	var published map[string]float64
	if w.public && w.frozen != nil {
		published = w.frozen.board()
	} else if w.public {
		published = w.now.board()
	}
	w.awaitBoard("a visitor", w.srv, published)
	if !w.public {
		w.wantUnseen(w.srv, modelStudents, "")
		wantNone(w.t, w.srv.get("/v1/contests"), "week")
	}
	for _, student := range modelStudents {
		srv := w.srv.as(w.tokens[student])
		others := slices.DeleteFunc(slices.Clone(modelStudents), func(other string) bool { return other == student })
		if w.public {
			w.awaitBoard(student, srv, published)
		} else {
			w.wantUnseen(srv, others, "")
		}
		w.wantUnseen(srv, []string{"edit "}, "?entrant="+w.now.id(others[0]))
		if len(w.now.versions[student]) == 0 {
			continue
		}
		eventually(w.t, student+" sees their own versions and grade", func() bool {
			own := decode[struct {
				Tasks []struct {
					Sheet struct {
						Score       struct{ Points float64 }
						Submissions []struct{}
					}
				}
			}](w.t, srv.get("/v1/contests/week/explanation")).Tasks
			return len(own) == 1 && own[0].Sheet.Score.Points == w.now.grade(student) && len(own[0].Sheet.Submissions) == len(w.now.versions[student])
		})
	}
}

// wantUnseen looks for secrets in the answer of every route that reads. With a query, each must refuse.
func (w *week) wantUnseen(srv *server, secrets []string, query string) {
	routes := []string{"/week/results", "/week/explanation", "/week/similar", "/week/diff"}
	if query == "" {
		routes = append(routes, "", "/week", "/week/leaderboard", "/week/leaderboard?task=week", "/week/overview")
	}
	for _, route := range routes {
		status, body := srv.do(http.MethodGet, "/v1/contests"+route+query, nil)
		if wantNone(w.t, body, secrets...); query != "" && status == http.StatusOK {
			w.t.Errorf("a classmate is shown %s%s", route, query)
		}
	}
}
