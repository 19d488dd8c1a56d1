package dashboard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(t *testing.T, path, tag string) *httptest.ResponseRecorder {
	t.Helper()
	request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", tag)
	Handler().ServeHTTP(response, request)
	return response
}

func TestFilesAreTypedGuardedAndRevalidated(t *testing.T) {
	for path, kind := range map[string]string{"/": "text/html", "/assets/main.js": "javascript", "/assets/base.css": "text/css"} {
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

func TestOnlyTheTerminalMayHaveInlineStyles(t *testing.T) {
	for path, want := range map[string]int{"/": 0, "/terminal.html": 1} {
		if policy := get(t, path, "").Header().Get("Content-Security-Policy"); strings.Count(policy, "unsafe") != want || !strings.Contains(policy, "script-src 'self';") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, path := range []string{"/assets", "/assets/", "/assets/../dashboard.go", "/package.json"} {
		if status := get(t, path, "").Code; status != http.StatusNotFound {
			t.Errorf("%s: status %d", path, status)
		}
	}
}
