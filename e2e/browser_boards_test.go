package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

func TestBrowserGoesBackToTheSamePlaceUntilSignOut(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	score := []string{"score", "predictions", write(t, dir, "ml.csv", "id,label\n1,1\n2,0\n")}
	for i := range 30 {
		score = append(score, write(t, dir, fmt.Sprintf("team%02d.txt", i), "1 0.9\n2 0.1\n"))
	}
	s.run(score...)
	token := s.token("organiser")
	b := openTab(t, s.serve().url, "")
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	check(t, err)
	b.signIn(token)
	b.see(".leader", "and 29 others")
	b.click("a.contest", "ml")
	b.fill(".search input", "team1")
	b.see(".search", "10 found")
	b.do(chromedp.EmulateViewport(390, 400))
	b.first(".board a.who", "team17", "e.focus(); window.place = scrollY; e.click()")
	b.see(".tiles", "100%")
	b.see("tr:has(a.submission)", "UTC")
	b.click("a.submission", "1")
	b.see(".judgement", "100%")

	b.eval("history.go(-2)")
	b.see(".board a.who:focus", "team17")
	b.see(".search", "10 found")
	wantEqual(t, "the search and the place", b.eval(`[document.querySelector(".search input").value, scrollY > 0, scrollY === window.place]`), "team1,true,true")

	b.click(".board a.who", "team17")
	b.see(".title", "team17")
	b.click(".top button", "Sign out")
	b.see("a.contest", "ml")
	b.eval("history.back()")
	b.see(".board a.who", "team29")
	wantEqual(t, "what a sign-out leaves", b.eval(`[document.querySelector(".search input").value, scrollY]`), ",0")
}
