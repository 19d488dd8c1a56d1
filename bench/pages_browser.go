package main

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// pageShown holds once a page has content and waits for no more.
const pageShown = `Boolean(document.querySelector(".page .card")) && !document.querySelector(".loading")`

// weight is what a page has fetched. Only wire includes headers.
type weight struct {
	requests      int
	decoded, wire int64
}

func startBrowser(ctx context.Context) (browser context.Context, quit func()) {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath("chromium"),
		chromedp.WindowSize(1400, 900), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	return chromedp.NewExecAllocator(ctx, options...)
}

// weigh opens an address in a Chromium with a new profile, and so with nothing cached.
func weigh(browser context.Context, address string) (weight, error) {
	var mu sync.Mutex
	var w weight
	sizes := map[network.RequestID]int64{}
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventResponseReceived:
			sizes[e.RequestID] += int64(e.Response.EncodedDataLength)
		case *network.EventDataReceived: // all that is told of the event stream, which is not compressed and never finishes
			sizes[e.RequestID] += e.DataLength
			w.decoded += e.DataLength
		case *network.EventLoadingFinished:
			sizes[e.RequestID] = int64(e.EncodedDataLength)
		}
	}))
	err := chromedp.Do(tab, chromedp.Navigate(address))
	if err == nil {
		_, err = chromedp.Run(tab, chromedp.Poll[bool](pageShown, chromedp.WithPollingInterval(100*time.Millisecond), chromedp.WithPollingTimeout(viewerPatience)))
	}
	closeTab()
	mu.Lock()
	defer mu.Unlock()
	for _, size := range sizes {
		w.requests++
		w.wire += size
	}
	return w, err
}
