package api

import (
	"archive/zip"
	"net/http"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
)

// do sends JSON, with headers as names and values in turn.
func (c caller) do(method, path, body string, headers ...string) string {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	logtest.Must(c, err)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	logtest.Must(c, err)
	defer response.Body.Close()
	return c.text(response.StatusCode, response.Body)
}

func decoded[T any](f fixture, answer string) (value T) {
	f.Helper()
	if err := schemas.Unmarshal([]byte(answer[len("200 "):]), &value); err != nil {
		f.Fatalf("%v: %s", err, answer)
	}
	return value
}

// The steps share a server, which has no tokens until the second.
func TestOrganising(t *testing.T) {
	f := serve(t)
	contest := f.contest("cup")
	calls := []struct {
		method, path, body string
		status             int
	}{
		{"POST", contest + "/overrides", `{"action":"points","entrant":"bob","value":1,"reason":"a typo"}`, 200},
		{"GET", contest + "/overrides", "", 200},
		{"POST", contest + "/runs", `{"run":"again"}`, 200},
		{"POST", contest + "/promote", `{"run":"again"}`, 200},
		{"PATCH", contest + "/settings", `{"freeze":"now"}`, 200},
		{"GET", contest + "/settings", "", 200},
		{"GET", contest + "/archive", "", 200},
		{"POST", "/v1/tokens", `{"role":"worker"}`, 201},
		{"GET", "/v1/tokens", "", 200},
		{"DELETE", "/v1/tokens/ID", "", 200},
		{"GET", "/v1/actions", "", 200},
	}
	elsewhere := []string{"Origin", "https://example.org", "Sec-Fetch-Site", "cross-site", "Content-Type", "text/plain"}

	for _, call := range calls {
		f.want(f.public().do(call.method, call.path, call.body, elsewhere...), 403, "other web sites")
	}
	f.want(f.public().get("/v1/actions"), 200, "[]")

	made := decoded[[]tokenEntry](f, f.public().do("POST", "/v1/tokens", `{"roster":["ann","bob"],"contest":"cup"}`))
	if len(made) != 3 || made[1].Yours || !made[2].Yours {
		t.Fatalf("the first tokens lack one for the organiser: %+v", made)
	}
	chair, bob, worker := caller{fixture: f, token: made[2].Token}, caller{fixture: f, token: made[1].Token}, f.as(access.Worker, "", "")
	f.want(chair.do("DELETE", "/v1/tokens/"+made[2].ID, ""), 409, "the last organiser's")
	if listed := chair.get("/v1/tokens") + chair.get("/v1/actions"); strings.Contains(listed, "sl_") {
		t.Errorf("a token is shown again: %s", listed)
	}

	for _, call := range calls {
		path := strings.Replace(call.path, "/ID", "/"+made[0].ID, 1)
		f.want(f.public().do(call.method, path, call.body), 401)
		f.want(f.public().do(call.method, path, call.body, elsewhere...), 401)
		f.want(bob.do(call.method, path, call.body), 403)
		f.want(worker.do(call.method, path, call.body), 403)
		f.want(chair.do(call.method, path, call.body), call.status)
	}
	f.want(caller{fixture: f, token: made[0].Token}.get("/v1/me"), 401)
	f.want(chair.get(contest+"/settings"), 200, `"shown":"again"`, `"freeze_at":`)

	var record []string
	for _, action := range decoded[[]route.Action](f, chair.get("/v1/actions?contest=cup")) {
		record = append(record, action.By+" "+strings.Join(strings.Fields(action.What)[:2], " "))
	}
	by := access.LoginName() + " (token " + made[2].ID + ") "
	want.Equal(t, record, []string{
		by + "revoked the", by + "downloaded the", by + "set freeze=now", by + "promoted the", by + "made the", by + "made the", access.LoginName() + " made the",
	})

	content := strings.TrimPrefix(chair.get(contest+"/archive"), "200 ")
	_, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	want.NoError(t, err)

	t.Run("a preview is what then happens", func(t *testing.T) { previewComesTrue(fixture{t, f.site, f.url}) })
	t.Run("bad requests change nothing", func(t *testing.T) { badRequests(fixture{t, f.site, f.url}) })
}

func previewComesTrue(f fixture) {
	chair := f.as(access.Organiser, "", "")
	contest := f.contest("preview")
	for _, members := range []string{
		`"action":"points","entrant":"bob","value":40,"reason":"a bent dart","by":"Eve"`,
		`"action":"ignore","entrant":"ann","task":"board","reason":"too near"`,
		`"action":"withdraw","entrant":"bob","reason":"it was straight"`,
	} {
		state := func() string { return chair.get(contest+"/overrides") + chair.get("/v1/actions") }
		before := state()
		preview := chair.do("POST", contest+"/overrides", `{"dry-run":true,`+members+"}")
		want.Equal(f, state(), before)
		made := chair.do("POST", contest+"/overrides", "{"+members+"}")
		want.Equal(f, made, preview)
		f.want(made, 200, `"moves":[{`)
	}
	proof := "token " + chair.grant.ID()
	f.want(chair.get(contest+"/overrides"), 200, `"by":"Eve (`+proof+`)"`, `"by":"`+proof+`","reason":"it was straight"`)
}

func badRequests(f fixture) {
	chair := f.as(access.Organiser, "", "")
	contest := f.contest("bad")
	for _, call := range []struct {
		method, path, body string
		status             int
		phrase             string
	}{
		{"POST", contest + "/overrides", `{"action":"ignore","entrant":"bob"}`, 422, "`reason` is missing"},
		{"POST", contest + "/overrides", `{"action":"ignore","entrant":"cy","reason":"r"}`, 422, "no entrant"},
		{"POST", contest + "/overrides", `{"action":"ignore","entrant":"bob","tsak":"board","reason":"r"}`, 400, "tsak"},
		{"POST", contest + "/overrides", `{"action":"points","entrant":"bob","value":"NaN","reason":"r"}`, 422, "a number"},
		{"POST", contest + "/overrides", `{"action":"withdraw","id":"ffff","reason":"r"}`, 422, "0 overrides"},
		{"POST", contest + "/overrides", `{"reason":"` + strings.Repeat("r", 1<<20) + `"}`, 413, "1 MiB"},
		{"POST", "/v1/contests/none/overrides", `{"action":"ignore","entrant":"bob","reason":"r"}`, 404, "no contest"},
		{"POST", contest + "/runs", `{"run":"main"}`, 422, "other than main"},
		{"POST", contest + "/runs", `{"run":"r","rule":"a=b"}`, 422, "no rule"},
		{"POST", contest + "/runs", `{"run":"r","until":"soon"}`, 422, "until"},
		{"POST", contest + "/promote", `{"run":"none"}`, 422, "no run"},
		{"POST", contest + "/promote", `{"undo":true}`, 422, "no promotion"},
		{"PATCH", contest + "/settings", `{"freeze":"now","visibility":"dim"}`, 422, "public or private"},
		{"PATCH", contest + "/settings", `{"freeze":[]}`, 400, "text, a number"},
		{"PATCH", contest + "/settings", `{}`, 422, "name a setting"},
		{"GET", "/v1/contests/none/archive", "", 404, ""},
		{"POST", "/v1/tokens", `{"role":"king"}`, 422, "organiser, entrant or worker"},
		{"POST", "/v1/tokens", `{"roster":["ann",""],"contest":"bad"}`, 422, "name 2"},
		{"DELETE", "/v1/tokens/none", "", 404, "no token"},
	} {
		f.want(chair.do(call.method, call.path, call.body), call.status, call.phrase)
	}
	f.want(chair.get("/v1/actions?contest=bad"), 200, "[]")
	f.want(chair.get(contest+"/settings"), 200, `"visibility":"public","shown":"main"`)
}
