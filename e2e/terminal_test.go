package e2e

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/coder/websocket"
)

const (
	terminalKey = "a key for these tests"
	bobsWork    = "/v1/contests/c/terminals?task=double&entrant=bob&submission=1"
)

// terminalSite has the contest c, whose lab has a library and a test file.
func terminalSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	s := newSite(t)
	policy, class := smallLab(t)
	write(t, filepath.Dir(policy), "libraries/help.h", "// the instructor's\n")
	write(t, filepath.Dir(policy), "test_files/data.txt", "some data\n")
	write(t, "", policy, "library_files: [help.h]\ntest_files: [data.txt]\n"+strings.Replace(doublePolicy, "name: two,", "name: two, args: [data.txt],", 1))
	s.run("score", "lab", policy, class, "--contest", "c")
	return s.with("SCORELINE_TERMINAL_KEY=" + terminalKey)
}

func (s *site) waitForNoTerminal() {
	s.t.Helper()
	eventually(s.t, "the copies are removed", func() bool {
		left, _ := os.ReadDir(filepath.Join(s.data, "terminals"))
		return len(left) == 0
	})
}

// signTerminal makes a token as another front end would.
func signTerminal(key, claims string, life time.Duration) string {
	first := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{%s, "exp": %d}`, claims, time.Now().Add(life).Unix()))
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(first))
	return first + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (srv *server) mintTerminal(path string) (pass struct{ Token, Session string }) {
	srv.t.Helper()
	status, body := srv.do(http.MethodPost, path, nil)
	wantEqual(srv.t, body, status, http.StatusOK)
	return decode[struct{ Token, Session string }](srv.t, body)
}

// shellPane is one WebSocket, or the status with which it was refused.
type shellPane struct {
	t      *testing.T
	conn   *websocket.Conn
	status int
}

func (srv *server) pane(token string, origin ...string) shellPane {
	srv.t.Helper()
	conn, response, err := websocket.Dial(srv.t.Context(), srv.url+"/terminal?token="+token, &websocket.DialOptions{HTTPClient: srv.client, HTTPHeader: http.Header{"Origin": origin}}) //nolint:bodyclose // Dial does
	if response == nil {
		srv.t.Fatal(err)
	}
	if conn != nil {
		conn.SetReadLimit(-1)
		srv.t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return shellPane{srv.t, conn, response.StatusCode}
}

func (p shellPane) send(kind websocket.MessageType, text string) {
	p.t.Helper()
	check(p.t, p.conn.Write(p.t.Context(), kind, []byte(text)))
}

// read returns what is shown up to the phrase, or up to an error.
func (p shellPane) read(phrase string) (shown string, err error) {
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	for err == nil && !strings.Contains(shown, phrase) {
		var content []byte
		_, content, err = p.conn.Read(ctx)
		shown += string(content)
	}
	return shown, err
}

// press types keys, and returns what is shown up to the phrase.
func (p shellPane) press(keys, phrase string) string {
	p.t.Helper()
	p.send(websocket.MessageBinary, keys)
	shown, err := p.read(phrase)
	if err != nil {
		p.t.Fatalf("waiting for %q: %v, after:\n%s", phrase, err, shown)
	}
	return shown
}

func (p shellPane) run(command string) string {
	p.t.Helper()
	return p.press(command+"; echo fin''ished\n", "finished")
}

func (p shellPane) wantClosed(status websocket.StatusCode, reason string) {
	p.t.Helper()
	_, err := p.read("\x00never")
	if closed, _ := errors.AsType[websocket.CloseError](err); closed.Code != status || !strings.Contains(closed.Reason, reason) {
		p.t.Errorf("the pane ended with %v, want %v and %q", err, status, reason)
	}
}

func TestTerminalsAreOffUnlessAskedForAndSandboxed(t *testing.T) {
	t.Parallel()
	s := newSite(t).with("SCORELINE_TERMINAL_KEY=" + terminalKey)
	wantText(t, s.exits(2, "serve", "--terminals", "--no-sandbox").stderr, "--no-sandbox")
	wantText(t, s.with("SCORELINE_TERMINAL_KEY=short").exits(2, "serve", "--terminals").stderr, "16 bytes")
	srv := s.serve()
	_, body := srv.do(http.MethodPost, bobsWork, nil)
	wantText(t, body, "terminals are off")
	wantNone(t, srv.get("/v1/me"), "terminals")
	wantEqual(t, "status", srv.pane(signTerminal(terminalKey, `"contest": "c"`, time.Minute)).status, http.StatusNotFound)
}

func TestTerminalPanesShareOneSandbox(t *testing.T) {
	s := terminalSite(t)
	organiser := s.token("organiser")
	srv := s.serve("--terminals", "--terminal-limit", "2", "--terminal-origin", "https://front.example").as(organiser)

	const bob = `"contest": "c", "task": "double", "student": "bob", "submission_id": "1", "session_id": "own", "panes": 1`
	own := signTerminal(terminalKey, bob, time.Minute)
	_, signature, _ := strings.Cut(own, ".")
	changed, _, _ := strings.Cut(signTerminal(terminalKey, bob, time.Hour), ".")
	for name, token := range map[string]string{
		"no": "", "an expired": signTerminal(terminalKey, bob, -time.Second),
		"a forged": signTerminal("another key", bob, time.Minute), "a changed": changed + "." + signature,
	} {
		wantEqual(t, "status with "+name+" token", srv.pane(token).status, http.StatusUnauthorized)
	}
	wantEqual(t, "status from another site", srv.pane(own, "https://other.example").status, http.StatusForbidden)
	status, _ := srv.do(http.MethodPost, bobsWork+"7", nil)
	wantEqual(t, "status for a version that there is not", status, http.StatusNotFound)
	srv.pane(signTerminal(terminalKey, `"contest": "none"`, time.Minute)).wantClosed(websocket.StatusPolicyViolation, "no such lab submission")

	pass := srv.mintTerminal(bobsWork)
	var panes [4]shellPane
	for i := range panes {
		panes[i] = srv.pane(pass.Token)
		wantText(t, panes[i].run("tty"), fmt.Sprint("/dev/pts/", i))
	}
	srv.pane(pass.Token).wantClosed(websocket.StatusTryAgainLater, "panes")
	a, b := panes[0], panes[1]
	wantText(t, a.run("echo *; cat help.h data.txt; gcc main.c -o prog && echo 7 | ./prog"), "data.txt help.h main.c\r", "instructor's", "some data", "49")
	wantText(t, b.run(fmt.Sprintf("rm main.c; ls %s; echo nets=$(grep -c : /proc/net/dev) procs=$(ulimit -u); grep -c 127.0.0.1 /proc/net/fib_trie >/dev/null && echo loop''back", s.data)),
		"No such file", "nets=1 ", "procs=2", "loopback")
	wantNone(t, b.run("env; ls -R /lab /tmp /run"), terminalKey, "four.txt", "six.txt")

	a.send(websocket.MessageText, `{"type": "resize", "cols": 132, "rows": 43}`)
	wantText(t, a.run("stty size"), "43 132")
	a.press("sh -c 'echo be''gun; exec sleep 600'\n", "begun")
	a.press("\x1a", "Stopped")
	a.press("kill -9 %1; sh -c 'echo be''gun; exec sleep 600'\n", "begun")
	a.press("\x03", "$ ")
	wantText(t, a.run("echo status=$?"), "status=130")

	// A second terminal has its own copy, and is the last that this server allows.
	other := srv.pane(own, "https://front.example")
	wantText(t, other.run("echo *"), "data.txt help.h main.c\r")
	srv.pane(own).wantClosed(websocket.StatusTryAgainLater, "panes")
	srv.pane(srv.mintTerminal(bobsWork).Token).wantClosed(websocket.StatusTryAgainLater, "terminals")

	panes[2].send(websocket.MessageText, `{"type": "resize", "cols": -1}`)
	panes[2].wantClosed(websocket.StatusUnsupportedData, "resize")
	b.send(websocket.MessageBinary, "exit\n")
	b.wantClosed(websocket.StatusNormalClosure, "exited")
	again := srv.pane(srv.mintTerminal(bobsWork + "&session=" + pass.Session).Token)
	wantText(t, again.run("echo *"), "help.h prog")
	srv.do(http.MethodDelete, "/v1/terminals/"+pass.Session, nil)
	for _, p := range []shellPane{a, panes[3], again} {
		p.wantClosed(websocket.StatusNormalClosure, "was ended")
	}

	go func() { _ = srv.stop() }()
	other.wantClosed(websocket.StatusGoingAway, "stopping")
	check(t, srv.stop())
	s.waitForNoTerminal()
}

func TestTerminalsEndByThemselves(t *testing.T) {
	s := terminalSite(t)
	write(t, s.data, "terminals/left-by-a-crash/work/main.c", doubler)
	srv := s.serve("--terminals", "--terminal-idle", "3s", "--terminal-life", "5s")
	busy, quiet := srv.pane(srv.mintTerminal(bobsWork).Token), srv.pane(srv.mintTerminal(bobsWork).Token)
	busy.send(websocket.MessageBinary, "while sleep 0.1; do echo; done\n")
	quiet.wantClosed(websocket.StatusNormalClosure, "idle for 3s")
	busy.wantClosed(websocket.StatusNormalClosure, "5s in all")
	s.waitForNoTerminal()
	check(t, srv.stop())

	srv = s.serve("--terminals", "--terminal-linger", "100ms")
	left := srv.pane(srv.mintTerminal(bobsWork).Token)
	left.run("true")
	check(t, left.conn.CloseNow())
	s.waitForNoTerminal()
}

func TestTerminalOpensOnAnAutOScanRun(t *testing.T) {
	t.Parallel()
	policy, _ := smallLab(t)
	bucket := t.TempDir()
	check(t, os.CopyFS(filepath.Join(bucket, "assignments/double"), os.DirFS(filepath.Dir(policy))))
	s := newSite(t).with("SCORELINE_AUTOSCAN_SECRET=faculty", "SCORELINE_TERMINAL_KEY="+terminalKey)
	c := scanClient{s.serve("--autoscan", bucket, "--terminals"), "faculty"}
	c.post(http.StatusOK, "/setup/double", "")
	first := decode[scanRun](t, c.form(http.StatusOK, "/grade", "file", scanZip(t, "", "ann/main.c", doubler, "bob/main.c", squarer)))
	c.form(http.StatusOK, "/grade", "file", scanZip(t, "", "ann/main.c", doubler, "bob/main.c", doubler))
	open := func(id string) shellPane {
		return c.pane(signTerminal(terminalKey, fmt.Sprintf(`"run_id": %q, "submission_id": %q, "student": "Bob", "session_id": "s", "panes": 2`, first.RunID, id), time.Minute))
	}
	bobs := open("bob")
	wantText(t, bobs.run("cat main.c"), "n * n")
	check(t, bobs.conn.CloseNow())
	open("nobody").wantClosed(websocket.StatusPolicyViolation, "no such lab submission")
}

// press types into what has the focus. Like a keyboard, and unlike fill, it sends no character for a key that the page has handled.
func (b *tab) press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		events[0].Text = string(key)
		for _, event := range []*input.DispatchKeyEventParams{events[0], events[len(events)-1]} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
			check(b.t, err)
		}
	}
}

func TestBrowserPanesTalkThroughAFIFO(t *testing.T) {
	s := terminalSite(t)
	token := s.token("organiser")
	b := openTab(t, s.serve("--terminals").url, "")
	b.signIn(token)
	b.click("a.contest", "")
	b.click(".board a.who", "bob")
	b.click("a.submission", "1")
	b.see("a.button", "Open a terminal")
	b.do(chromedp.Navigate(b.eval(`document.querySelector("a.button").href`)))
	const first, second = ".pane:nth-child(1)", ".pane:nth-child(2)"
	b.see(first+" .xterm-rows", "$")
	b.press("mkfifo pipe; echo made$?; tr a-z A-Z <pipe\r")
	b.see(first+" .xterm-rows", "made0")
	b.click(".top button", "Add a pane")
	b.see(second+" .xterm-rows", "$")
	b.press("echo '<b>hello</b>' >pipe; exit\r")
	b.see(first+" .xterm-rows", "<B>HELLO</B>")
	b.see(second+" footer", "The shell has exited")
	b.click(".top button", "End")
	b.see(".empty", "has ended")
	s.waitForNoTerminal()

	b.click(".top button", "Add a pane")
	b.see(first+" .xterm-rows", "$")
	b.expect("status of 401")
	s.run("tokens", "revoke", token)
	s.waitForNoTerminal()
	b.awaitPage("/")
	b.see(".top button", "Sign in")
}
