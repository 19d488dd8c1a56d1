package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

func (b *tab) chooseTask(task string) {
	b.t.Helper()
	b.first("select[name=task]", task, fmt.Sprintf(`e.value = %q; e.dispatchEvent(new Event("change"))`, task))
}

func (b *tab) chooseFile(path string) {
	b.t.Helper()
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{path}))
}

func (b *tab) handIn(path string) {
	b.t.Helper()
	b.chooseFile(path)
	b.click("form button", "Hand in")
}

func TestBrowserHandsInToTheRightLabAndLate(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap")
	testenv.Require(t, "python3")
	s, dir := newSite(t), t.TempDir()
	s.token("--role", "organiser")
	srv := s.serve()
	hence := func(hours int) string {
		return time.Now().Add(time.Duration(hours) * time.Hour).UTC().Format(time.DateTime)
	}
	for lab, deadline := range map[string]string{
		"lab1": fmt.Sprintf("{due: %q, penalty: 10%%, per: day, extensions: {ada: %q}}", hence(-36), hence(24)),
		"lab2": fmt.Sprintf("{due: %q, penalty: 10%%, per: day}", hence(-36)),
	} {
		write(t, dir, lab+"/expected_outputs/name.txt", lab+"\n")
		policy := fmt.Sprintf("name: %s\ndeadline: %s\ncompile: {source_file: main.py}\nrun: {test_cases: [{name: name, expected_output_file: name.txt}]}\n", lab, deadline)
		s.run("score", "lab", write(t, dir, lab+"/policy.yml", policy), "--contest", "term")
	}
	token := s.token("--role", "entrant", "--entrant", "ada", "--contest", "term")
	classmate := srv.as(s.token("--role", "entrant", "--entrant", "ben", "--contest", "term"))
	terms := classmate.until("/v1/contests/term/terms", "lab2")
	wantEqual(t, "labs that are late for a classmate", strings.Count(terms, `"late":true,"penalty":20`), 2)

	b := openTab(t, srv.url, "")
	b.signIn(token)
	b.click("a.contest", "term")
	b.click(".tabs a", "Hand in")
	b.see("select", "lab2")
	wantEqual(t, "the task at first", b.eval(`document.querySelector("[name=task]").value`), "")

	b.chooseTask("lab1")
	b.see(".terms", "(with your extension). Handing in now is in time")
	first := write(t, dir, "first/main.py", "print('lab1')\n")
	b.handIn(first)
	b.see(".receipt .notice.good", "submission 1 to lab1")
	b.see(".terms", "It replaces submission 1, which scores 100")
	b.handIn(first)
	b.see(".receipt .notice.plain", "Nothing new")

	b.chooseTask("lab2")
	b.see(".terms", "takes 20% off")
	b.see(".terms", "It replaces nothing")
	second := write(t, dir, "second/main.py", "print('draft')\n")
	b.chooseFile(second)
	b.eval(`document.querySelector("[name=file]").files[0].size`) // the browser notes the file's state when it is first asked
	write(t, dir, "second/main.py", "print('lab2')\n")
	check(t, os.Chtimes(second, time.Time{}, time.Now().Add(time.Minute)))
	b.expect("net::ERR_")
	b.click("form button", "Hand in to lab2")
	b.see(".receipt .bad", "main.py was changed, moved or removed")
	b.handIn(second)
	b.see(".receipt", "It scores 80")
	b.click(".receipt a", "Open the submission")
	b.see(".judgement", "late, 20% off")
	wantText(t, srv.as(token).get("/v1/contests/term"), `"lab1":100`, `"lab2":80`)

	s.run("contests", "set", "term", "late=waive")
	wantEqual(t, "a waived penalty shows", strings.Contains(classmate.get("/v1/contests/term/terms"), "penalty"), false)
}

func TestBrowserHandsInOverQuotaWhileScoresAreWithheld(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	srv := s.serve()
	s.run("score", "predictions", write(t, dir, "ml.csv", "id,label\n1,1\n2,0\n"), "--split", "test")
	s.run("contests", "set", "ml", "daily-cap=2")
	const terms = "/v1/contests/ml/terms"
	srv.until(terms, `"left":2`)
	status, _ := srv.do(http.MethodGet, terms, nil, "Origin", "https://other.example", "Sec-Fetch-Site", "cross-site")
	wantEqual(t, "the status for another site", status, http.StatusForbidden)

	s.token("--role", "organiser")
	token := s.token("--role", "entrant", "--entrant", "ada", "--contest", "ml")
	b := openTab(t, srv.url, "#/c/ml")
	b.signIn(token)
	b.click(".tabs a", "Hand in")
	b.see(".terms", "2 of 2 left")
	b.handIn(write(t, dir, "short.txt", "1 0.9\n"))
	b.see(".receipt .notice.bad", "Not taken. short.txt")
	b.handIn(write(t, dir, "right.txt", "1 0.9\n2 0.1\n"))
	b.see(".receipt .notice.plain", "withheld")
	b.see(".terms", "1 of 2 left")

	b.click(".tabs a", "My results")
	b.see(".card", "Entry 2 counts")
	s.run("submit", "ml", write(t, dir, "wrong.txt", "1 0.1\n2 0.9\n"), "--entrant", "ada")
	b.see(".card", "Entry 3 counts")
	b.see("tbody tr:first-child", "taken counts")
	b.see("tbody tr:last-child", "rejected")

	b.click(".tabs a", "Hand in")
	b.see(".terms .bad", "0 of 2 left")
	b.handIn(write(t, dir, "more.txt", "1 0.8\n2 0.1\n"))
	b.see(".receipt .notice.bad", "the cap of 2 a day was used up")

	// To name the best entry would tell how the scores compare.
	ada := srv.as(token)
	wantText(t, ada.get(terms), `"counting":{"submission":"3","kind":"test"}`)
	s.run("contests", "set", "ml", "counts=best")
	wantEqual(t, "the best entry is named", strings.Contains(ada.until(terms, `"best"`), "counting"), false)
	s.run("contests", "set", "ml", "reveal=true")
	ada.until(terms, `"counting":{"submission":"2","kind":"test","points":100}`)
}
