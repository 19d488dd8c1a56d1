package api

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"
)

// compressedTypes lack event streams, since each viewer would hold a compressor, and files, which go as they are stored.
var compressedTypes = []string{"application/json", "text/css", "text/html", "text/javascript", "text/plain"}

// compressed gzips the answers to GET. Other methods keep the server's own writer, which
// ends an upload that is too long, and the size of their answers tells nothing of a new token.
func compressed(plain http.Handler) (http.Handler, error) {
	wrap, err := gzhttp.NewWrapper(gzhttp.ContentTypes(compressedTypes), gzhttp.EnableZstd(false))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", plain)
	mux.Handle("GET /", wrap(plain))
	return mux, nil
}
