package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestBrowserSettlesADispute(t *testing.T) {
	s, perfect := predictionsSite(t)
	srv := s.serve()
	s.run("submit", "ml", perfect, "--entrant", "bob")
	b := openTab(t, srv.url, "#/tokens")
	b.expect("status of 401")                    // of a request that was under way as the first token was made
	b.expect("a request for data:image/svg+xml") // Chromium's own icon in a field for a date

	b.fill("[name=roster]", "bob")
	b.click("form button", "Make")
	b.see(".record li", "This one is yours")
	b.see(".top button", "Sign out")
	bob := srv.as(b.eval(`document.querySelector(".secret").value`))
	chair := srv.as(b.eval(`localStorage.getItem("scoreline.token")`))

	b.click("a.brand", "")
	b.click("a.contest", "ml")
	b.click(leader+" a.who", "bob")
	b.click("a.submission", "1")
	b.click("summary", "Override this submission")
	b.first("[name=value]", "rejected", "e.value = 'rejected'")
	b.fill("[name=reason]", "<b>trained on the labels</b>\r")
	b.see(".outcome", "Nothing is published yet")
	b.see(".outcome tr:has(.bad)", "bob")
	wantEqual(t, "overrides after a preview", strings.TrimSpace(chair.get("/v1/contests/ml/overrides")), "[]")
	b.click(".outcome button", "Publish the override")
	b.see(".outcome .notice.good", "sets submission 1 to rejected")
	b.see(".judgement", "rejected")
	b.see(".record li", "<b>trained on the labels</b>")
	bob.until("/v1/contests/ml/explanation", "an override by token ")
	b.click(".tabs a", "Leaderboard")
	b.see(leader, "ann")

	b.click(".tabs a", "Manage")
	b.click("summary", "Withdraw")
	b.fill("[name=reason]", "on appeal\r")
	b.click(".outcome button", "Withdraw the override")
	b.see(".outcome .notice.good", "is withdrawn")
	b.see(".record li", "withdrew the override")
	b.click("summary", "Backfill")
	b.fill("[name=run]", "kind")
	b.first(`[name="rule counts"]`, "best", "e.value = 'best'")
	b.click("button", "Make the run")
	b.click(`[aria-label="Promote kind"]`, "")
	b.see(".setting:has(.tag)", "kind")
	b.click("button", "Freeze now")
	b.see(".notices", "Frozen")
	b.see(".record li", "made the run kind with counts=best")
	b.click(".tabs a", "Leaderboard")
	b.see(leader, "bob")

	check(t, srv.stop())
	b.expect("net::ERR_")
	chair = s.serve().as(b.eval(`localStorage.getItem("scoreline.token")`))
	chair.until("/v1/actions?contest=ml", "set freeze=now")
	status, _ := chair.do(http.MethodGet, "/v1/contests/ml/gradebook", nil)
	wantEqual(t, "status of the gradebook of a contest that is no lab", status, http.StatusUnprocessableEntity)
}
