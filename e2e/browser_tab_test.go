package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// tab is a page in a headless Chromium of its own.
type tab struct {
	t      *testing.T
	ctx    context.Context //nolint:containedctx // chromedp names a tab by its context
	origin string

	mu       sync.Mutex
	faults   []string
	expected []string
}

// openTab opens a route of the dashboard, such as "#/c/demo". The test fails if the
// page ever logs an error, throws, or asks another origin for anything.
func openTab(t *testing.T, origin, route string) *tab {
	t.Helper()
	testenv.Require(t, "chromium")
	b := &tab{t: t, origin: origin}
	// chromedp's defaults turn off background networking, and the sandbox for root alone.
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath("chromium"),
		chromedp.WindowSize(1280, 900), chromedp.Flag("lang", "en-GB"), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	browser, quit := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithListener(b.observe))
	b.ctx = ctx
	t.Cleanup(func() {
		closeTab()
		quit()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, fault := range b.faults {
			if !slices.ContainsFunc(b.expected, func(part string) bool { return strings.Contains(fault, part) }) {
				t.Errorf("in the browser: %s", fault)
			}
		}
	})
	b.do(chromedp.Navigate(origin + "/" + route))
	return b
}

func (b *tab) observe(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, b.origin+"/") {
			b.faults = append(b.faults, "a request for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, fmt.Sprintf("%s %+v", e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, fmt.Sprintf("a call of console.%s", e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

// expect allows the logged errors that contain this text.
func (b *tab) expect(part string) { b.expected = append(b.expected, part) }

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
}

// eval gives a JavaScript expression's value as text.
func (b *tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	check(b.t, err)
	return value
}

// first waits for an element that matches the selector and has the text, then runs a statement on it, as e.
func (b *tab) first(selector, text, statement string) {
	b.t.Helper()
	function := `(selector, text) => {
		const e = [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text) && e.checkVisibility());
		if (e) {` + statement + `}
		return Boolean(e);
	}`
	if _, err := chromedp.Run(b.ctx, chromedp.PollFunction[bool](function, chromedp.WithPollingArgs(selector, text),
		chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(time.Minute))); err != nil {
		b.t.Fatalf("waiting for %s with %q: %v; the page says:\n%s", selector, text, err, b.eval("document.body.innerText"))
	}
}

// awaitPage waits for the tab to have gone to another document by itself.
func (b *tab) awaitPage(path string) {
	b.t.Helper()
	eventually(b.t, "the tab is at "+path, func() bool {
		at, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.pathname")) // it fails between documents
		return at == path
	})
}

// see waits until an element shows this text.
func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.first(selector, text, "")
}

func (b *tab) click(selector, text string) {
	b.t.Helper()
	b.first(selector, text, "e.click()")
}

// fill types over what a field holds.
func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.first(selector, "", "e.value = ''")
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *tab) signIn(token string) {
	b.t.Helper()
	b.click(".top button", "Sign in")
	b.fill("dialog input", token+"\r")
	b.see(".top button", "Sign out")
}
