package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// lms is a client of push.php that knows only a URL.
type lms struct {
	*server
	path string
}

// pushReply takes any step's result as text, since an empty one is a list.
type pushReply struct {
	Success, Code, Message string
	Data                   json.RawMessage
	Status                 struct {
		Status  int
		Compile json.RawMessage `json:"compile_result"`
		Run     json.RawMessage `json:"run_result"`
		Tests   json.RawMessage `json:"test_results"`
	}
}

func pushRefused(t *testing.T, response *http.Response) bool {
	t.Helper()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	wantEqual(t, "the HTTP status of push.php", response.StatusCode, http.StatusOK)
	return decode[pushReply](t, string(body)).Code == "ERR001"
}

// lms puts the token in the URL, from where PHP and Go both send it as HTTP Basic.
func (srv *server) lms(token, path string) lms {
	other := srv.as("")
	other.url = strings.Replace(srv.url, "//", "//lms:"+token+"@", 1)
	return lms{other, path}
}

func (l lms) ask(query string) pushReply { return decode[pushReply](l.t, l.get(l.path+"?"+query)) }

func (l lms) id(_ int, body string) string {
	l.t.Helper()
	reply := decode[pushReply](l.t, body)
	if reply.Success != "true" {
		l.t.Fatal(body)
	}
	return strconv.Itoa(decode[struct{ ID int }](l.t, string(reply.Data)).ID)
}

func (l lms) setTask(task string) (int, string) {
	form := url.Values{"action": {"setTask"}, "task": {task}}
	return l.do(http.MethodPost, l.path, strings.NewReader(form.Encode()), "Content-Type", "application/x-www-form-urlencoded")
}

func (l lms) add(task, name, file, source string) string {
	l.t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	w, err := archive.Create(file)
	check(l.t, err)
	_, _ = io.WriteString(w, source)
	check(l.t, archive.Close())
	return l.id(l.upload(l.path+"?action=addProgram", "program", "phpA1b2C3", content.String(), "task", task, "name", name))
}

func (l lms) status(id string) pushReply { return l.ask("action=getProgramStatus&program=" + id) }

// finished polls as an LMS does.
func (l lms) finished(id string) (reply pushReply) {
	l.t.Helper()
	eventually(l.t, "program "+id+" is finished", func() bool {
		reply = l.status(id)
		return reply.Status.Status != 1 && reply.Status.Status != 7
	})
	wantEqual(l.t, reply.Message, reply.Success, "true")
	return reply
}

func (l lms) test(id, test string) string {
	l.t.Helper()
	return string(decode[map[string]json.RawMessage](l.t, string(l.finished(id).Status.Tests))[test])
}

func TestPushGivesTheExampleClassItsVerdicts(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), quickLab(t)
	token := s.token("organiser")
	client := s.serve().lms(token, "/push.php")
	wantEqual(t, "the task's own id", client.id(client.setTask(read(t, dir, "task.json"))), "1")
	expected, ids := parseRows(t, read(t, "testdata/lab/expected.csv")), map[string]string{}
	for _, want := range expected {
		if student := want["submission"]; want["kind"] == "compile" {
			ids[student] = client.add("1", student, "sortstats.c", read(t, dir, "submissions", student, "sortstats.c"))
		}
	}
	for _, want := range expected {
		id, code := ids[want["submission"]], want["buildservice"]
		if want["expected"] == "leak" || want["expected"] == "memory_error" {
			code = "7" // buildservice itself misses these
		}
		switch {
		case want["kind"] == "compile":
			result := client.finished(id).Status
			wantEqual(t, want["submission"], result.Status, map[string]int{"1": 4, "2": 3}[code])
			wantEqual(t, want["submission"]+" compiles", fmt.Sprint(decode[struct{ Status int }](t, string(result.Compile)).Status), code)
		case want["kind"] == "task_test" && code == "not run":
			wantEqual(t, "the tests of what does not compile", string(client.finished(id).Status.Tests), "[]")
		case want["kind"] == "task_test":
			test := client.test(id, want["item"])
			wantEqual(t, want["submission"]+": "+test, fmt.Sprint(decode[struct{ Status int }](t, test).Status), code)
		}
	}
	wantText(t, string(client.finished(ids["s06"]).Status.Compile), `"type":"error"`, `"file":"sortstats.c"`, `"line":10`)
	wantText(t, client.test(ids["s01"], "1"), `"output":"sorted: 1 3 4 7 9\nmin=1 max=9 sum=24`, `"debug_result":[]`)
	wantText(t, client.test(ids["s07"], "3"), `"parsed_output":[{"file":"sortstats.c","line":27}]`)
	wantText(t, client.test(ids["s08"], "1"), `"line_alloced":26`, `"type":4`)
	wantText(t, client.test(ids["s13"], "1"), `"line":29`, `"type":2`)
	wantText(t, client.test(ids["s16"], "1"), `"type":3`)
	wantText(t, string(client.finished(ids["s15"]).Status.Tests), "TEST_CODE")
}

const doubleTask = `{"name": "Double", "language": "C", "compile": "true", "profile": "false", "test": "true", "run": "true",
 "running_params": {"timeout": "5", "stdin": "21"}, "test_specifications": [
 {"id": 1, "code": "_main();", "running_params": {"timeout": "5", "stdin": "3"}, "expected": ["6"]},
 {"id": 2, "code": "_main();", "running_params": {"timeout": "5", "stdin": "700"}, "expected": ["1400"], "hidden": true},
 {"id": 3, "code": "twice(1);", "require_symbols": ["twice"], "expected": [""]}]}`

func TestPushKeepsItsProgramsApart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	testenv.Require(t, "bwrap")
	testenv.Require(t, "gcc")
	const path = "/v1/contests/term/push.php"
	token := s.token("organiser")
	srv := s.serve("--stages", "dedup,grade,sink,api")
	client := srv.lms(token, path)
	task := client.id(client.setTask(doubleTask))
	wantEqual(t, "the same task's id", client.id(client.setTask(doubleTask)), task)
	ann, bob := client.add(task, "ann", "main.c", doubler), client.add(task, "bob", "main.c", doubler)
	wantEqual(t, "identical zips are one program", ann == bob, false)
	client.until(path+"?action=listPrograms&task="+task, `[{"id":`+ann+`,"name":"ann"},{"id":`+bob+`,"name":"bob"}]`)
	wantText(t, srv.get(path+"?action=getProgramStatus&program="+bob+"&token="+token), `"status":1`, `"queue_items":1`, `"data":[]`, `"test_results":[]`)
	wantText(t, client.get(path+"?action=getTaskList"), `[{"id":`+task+`,"name":"Double"}]`)
	wantEqual(t, "the public's contests", srv.get("/v1/contests"), "[]\n")

	// With its files lost, a program waits until it is sent again.
	check(t, srv.stop())
	check(t, os.RemoveAll(filepath.Join(s.data, "blobs")))
	client = s.serve().lms(token, path)
	eventually(t, "the build has errored", func() bool { return s.value("SELECT count() FROM submission_results WHERE verdict = 'errored'") == "2" })
	wantEqual(t, "the status after a fault of ours", client.status(ann).Status.Status, 1)
	wantEqual(t, "the id of a repeat", client.add(task, "ann", "main.c", doubler), ann)
	client.id(client.setTask(doubleTask))
	eventually(t, "it is tested", func() bool {
		client.add(task, "ann", "main.c", doubler)
		return client.status(ann).Status.Status == 4
	})
	wantText(t, string(client.finished(bob).Status.Run), `"output":"42\n"`)
	wantText(t, client.test(ann, "3"), `"status":2`, `"status_object":"twice"`)
	wantNone(t, client.test(ann, "2"), "1400")

	evaluations := func() string {
		s.run("catch-up")
		return s.value("SELECT count() FROM evaluations")
	}
	before := evaluations()
	wantEqual(t, "deleteProgram", client.get(path+"?action=deleteProgram&program="+ann), "null\n")
	wantEqual(t, "a deleted program", client.status(ann).Code, "ERR002")
	wantText(t, s.run("overrides", "term").stdout, "push.php", ann)
	wantEqual(t, "its id when added again", client.add(task, "ann", "main.c", doubler), ann)
	wantText(t, client.test(ann, "1"), `{"status":1,`)
	wantEqual(t, "evaluations", evaluations(), before)

	// Each version is tested, and never answered for with a replaced task's result.
	second, empty := client.add(task, "ann", "main.c", squarer), client.add(task, "ann", "essay.txt", "x")
	wantText(t, client.test(second, "1"), `{"status":6,`)
	wantEqual(t, "the status with no sources", client.finished(empty).Status.Status, 6)
	client.id(client.setTask(strings.NewReplacer(`"name"`, `"id": "`+task+`", "name"`, `["6"]`, `["9"]`).Replace(doubleTask)))
	wantText(t, client.test(second, "1"), `{"status":1,`)
	wantText(t, client.test(ann, "1"), `{"status":6,`)

	s.run("score", "lab", write(t, t.TempDir(), "other.json", doubleTask), "--contest", "term", "--roster", write(t, t.TempDir(), "r.csv", "id,folder\n17,bob\n"))
	client.get(path + "?action=deleteProgram&program=" + bob)
	wantEqual(t, "a program that a roster renamed, once deleted", client.status(bob).Code, "ERR002")
}

func TestPushRefusals(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	token := s.token("organiser")
	srv := s.serve()
	client := srv.lms(token, "/push.php")
	wantEqual(t, "a wrong token", srv.lms("wrong", "/push.php").ask("action=getTaskList").Code, "ERR001")
	wantText(t, client.ask("action=nextTask").Message, "scoreline worker")
	for query, code := range map[string]string{
		"action=assignProgram": "ERR001", "action=dance": "ERR002", "action=getProgramStatus&program=7": "ERR002",
		"action=deleteProgram&program=x": "ERR004", "action=setTask": "ERR004", "action=addProgram&task=1": "ERR004",
	} {
		wantEqual(t, query, client.ask(query).Code, code)
	}
	_, body := client.upload("/push.php", "program", "p.zip", "x", "action", "addProgram", "task", "9")
	wantText(t, body, "ERR002")
	own := strconv.Quote(write(t, t.TempDir(), "own.c", doubler))
	for _, key := range []string{`"starter": ` + own, `"reference": ` + own, `"languages": [{"name": "c", "compile": "true"}]`, `"id": "one"`} {
		_, body := client.setTask("{" + key + "," + doubleTask[1:])
		wantText(t, body, `"success":"false"`, "ERR004")
	}
	wantText(t, client.get("/push.php?action=getTaskList"), `"data":[]`)
}
