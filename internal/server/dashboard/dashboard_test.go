package dashboard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func get(t *testing.T, path, tag string) *httptest.ResponseRecorder {
	t.Helper()
	request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", tag)
	mux := http.NewServeMux()
	Mount(mux, map[string]Web{"bare": {}, "darts": {
		Files: fstest.MapFS{"track.js": {}, "track.css": {}, "plain.html": {}, "styled.html": {}},
		Pages: []Page{{File: "plain.html"}, {File: "styled.html", InlineStyles: true}},
	}})
	mux.ServeHTTP(response, request)
	return response
}

func TestFilesAreTypedGuardedAndRevalidated(t *testing.T) {
	for path, kind := range map[string]string{"/": "text/html", "/assets/main.js": "javascript", "/assets/base.css": "text/css",
		"/assets/tracks.js": "javascript", "/assets/tracks.css": "text/css", "/assets/tracks/darts/track.js": "javascript"} {
		header := get(t, path, `"stale"`).Header()
		if !strings.Contains(header.Get("Content-Type"), kind) || header.Get("X-Content-Type-Options") != "nosniff" ||
			!strings.Contains(header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has the header %v", path, header)
		}
		if status := get(t, path, header.Get("ETag")).Code; status != http.StatusNotModified {
			t.Errorf("%s with its own tag: status %d", path, status)
		}
	}
}

func TestOnlyAPageThatAsksMayHaveInlineStyles(t *testing.T) {
	for path, want := range map[string]int{"/": 0, "/plain.html": 0, "/styled.html": 1, "/assets/tracks/darts/styled.html": 0} {
		if policy := get(t, path, "").Header().Get("Content-Security-Policy"); strings.Count(policy, "unsafe") != want || !strings.Contains(policy, "script-src 'self';") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, path := range []string{"/assets/", "/assets/pages", "/assets/%2e%2e/index.html", "/package.json", "/assets/tracks/darts/", "/assets/tracks/bare/track.js"} {
		if status := get(t, path, "").Code; status != http.StatusNotFound {
			t.Errorf("%s: status %d", path, status)
		}
	}
}
