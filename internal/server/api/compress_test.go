package api

import (
	"bufio"
	"net/http"
	"strings"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/stream/logtest"
)

func answersAreCompressed(f fixture) {
	contest := f.contest("compressed")
	// ask returns the status, the encoding, and the first line as it was sent.
	ask := func(path string, header ...string) (status int, encoding, line string) {
		request, err := http.NewRequestWithContext(f.Context(), http.MethodGet, f.url+path, nil)
		logtest.Must(f, err)
		request.Header.Set("Accept-Encoding", "gzip, zstd")
		for i := 0; i < len(header); i += 2 {
			request.Header.Set(header[i], header[i+1])
		}
		response, err := http.DefaultClient.Do(request)
		logtest.Must(f, err)
		defer response.Body.Close()
		line, _ = bufio.NewReader(response.Body).ReadString('\n') // the last line needs no end
		return response.StatusCode, response.Header.Get("Content-Encoding"), line
	}
	for _, path := range []string{"/openapi.json", "/assets/main.js", "/assets/base.css"} {
		if _, encoding, _ := ask(path); encoding != "gzip" {
			f.Errorf("%s has the encoding %q", path, encoding)
		}
	}
	if _, encoding, line := ask(contest + "/events"); encoding != "" || line != "event: standings\n" {
		f.Errorf("the stream has the encoding %q and starts with %q", encoding, line)
	}
	if status, encoding, line := ask("/assets/main.js", "Range", "bytes=1-2000"); status != http.StatusPartialContent || encoding != "" || !strings.HasPrefix(line, "/ ") {
		f.Errorf("a range has the status %d and the encoding %q, and starts with %q", status, encoding, line)
	}
}

func explanationsComeInParts(f fixture) {
	path := f.contest("parts") + "/explanation?"
	ann := f.as(access.Entrant, "ann", "parts")
	ann.until(path, `"exhibits"`)
	brief := ann.get(path + "brief=true")
	if f.want(brief, http.StatusOK, `"points":97`); strings.Contains(brief, `"exhibits"`) {
		f.Errorf("a brief explanation has evidence: %s", brief)
	}
	f.want(ann.get(path+"task=none"), http.StatusOK, `"tasks":[]`)
	f.want(ann.get(path+"brief=true&entrant=bob"), http.StatusForbidden)
	f.want(ann.get(path+"brief=very"), http.StatusUnprocessableEntity, "true or false")
	f.want(ann.get(path+"brief=true&format=text"), http.StatusUnprocessableEntity, "JSON")
}
