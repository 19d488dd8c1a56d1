// Package dashboard serves the web pages, which are built into the program.
package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

//go:embed index.html assets
var files embed.FS

// policy lets a page use only its own origin, and makes the browser refuse to
// turn a string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Web is a track's part of the dashboard.
type Web struct {
	// Files are served under /assets/tracks/NAME/. The dashboard loads track.js, which
	// assets/track.js describes, and track.css, if they are there.
	Files fs.FS
	Pages []Page
}

// Page is a document of a track's own, served at /FILE.
type Page struct {
	File string
	// InlineStyles lets this page alone have style elements and attributes.
	InlineStyles bool
}

// Mount serves /, /assets/ and the pages of the tracks, which are given by name.
func Mount(mux *http.ServeMux, tracks map[string]Web) {
	var script, styles bytes.Buffer
	script.WriteString("export const offered = new Map();\n")
	for i, name := range slices.Sorted(maps.Keys(tracks)) {
		web := tracks[name]
		if web.Files == nil {
			continue
		}
		if _, err := fs.Stat(web.Files, "track.js"); err == nil {
			fmt.Fprintf(&script, "import { track as track%d } from %q;\noffered.set(%q, track%[1]d);\n", i, "./tracks/"+name+"/track.js", name)
		}
		if _, err := fs.Stat(web.Files, "track.css"); err == nil {
			fmt.Fprintf(&styles, "@import %q;\n", "tracks/"+name+"/track.css")
		}
		mux.HandleFunc("GET /assets/tracks/"+name+"/{file...}", func(w http.ResponseWriter, r *http.Request) {
			sendFile(w, r, web.Files, r.PathValue("file"), policy)
		})
		for _, page := range web.Pages {
			mux.HandleFunc("GET /"+page.File, func(w http.ResponseWriter, r *http.Request) { sendFile(w, r, web.Files, page.File, page.policy()) })
		}
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { sendFile(w, r, files, "index.html", policy) })
	mux.HandleFunc("GET /assets/", func(w http.ResponseWriter, r *http.Request) { sendFile(w, r, files, r.URL.Path[1:], policy) })
	mux.HandleFunc("GET /assets/tracks.js", func(w http.ResponseWriter, r *http.Request) { send(w, r, "tracks.js", script.Bytes(), policy) })
	mux.HandleFunc("GET /assets/tracks.css", func(w http.ResponseWriter, r *http.Request) { send(w, r, "tracks.css", styles.Bytes(), policy) })
}

func (p Page) policy() string {
	if p.InlineStyles {
		return strings.Replace(policy, "style-src 'self'", "style-src 'self' 'unsafe-inline'", 1)
	}
	return policy
}

func sendFile(w http.ResponseWriter, r *http.Request, from fs.FS, name, policy string) {
	content, err := fs.ReadFile(from, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	send(w, r, name, content, policy)
}

// send has browsers check their copy on each use, so pages of two versions of the program never mix.
func send(w http.ResponseWriter, r *http.Request, name string, content []byte, policy string) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(content))) // weak, since it may go compressed
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
