package worker

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/remote/client"
)

func TestAnUploadOutlastsAServerThatIsAway(t *testing.T) {
	var calls atomic.Int32
	stored := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		switch calls.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.WriteHeader(http.StatusNotFound)
		case 3:
			w.WriteHeader(http.StatusBadGateway)
		default:
			stored <- string(content)
		}
	}))
	defer server.Close()
	store, err := blob.Over(files{client.Client{URL: server.URL}}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := store.Put(t.Context(), strings.NewReader("a log")); err != nil {
		t.Fatal(err)
	}
	if got := <-stored; got != "a log" {
		t.Errorf("the server got %q", got)
	}
}
