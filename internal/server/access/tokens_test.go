package access

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/locallog"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/schemas"
)

func newBook(t *testing.T) *Book {
	t.Helper()
	log, err := locallog.Open(t.Context(), filepath.Join(t.TempDir(), "topics.db"), "test")
	logtest.Must(t, err)
	t.Cleanup(func() { logtest.Must(t, log.Close()) })
	book, err := Open(t.Context(), log)
	logtest.Must(t, err)
	return book
}

func (b *Book) keep(t *testing.T, grants ...Grant) {
	t.Helper()
	logtest.Must(t, Store(t.Context(), b.log, grants))
	logtest.Must(t, b.Refresh(t.Context()))
}

func TestATokenHoldsUntilItIsRevokedAndThenNeverAgain(t *testing.T) {
	book, grant := newBook(t), Grant{Role: Entrant, Entrant: "ann"}
	token := Issue(&grant)
	book.keep(t, grant)
	if found, ok := book.Find(Hash(token)); !ok || found.Entrant != "ann" {
		t.Fatalf("the token gives %+v, %t", found, ok)
	}
	if stored := logtest.ReadAll(t, book.log, schemas.TopicTokens)[0].Value; strings.Contains(string(stored), token) {
		t.Errorf("the token itself is stored: %s", stored)
	}
	revoked := grant
	revoked.Revoked = true
	book.keep(t, revoked, grant)
	if _, ok := book.Find(grant.Hash); ok || book.Unused() || book.Term(grant.Hash).Err() == nil {
		t.Error("a revoked token holds, or leaves the server open")
	}
}

func TestJunkAndNewerGrantsLetNobodyIn(t *testing.T) {
	book := newBook(t)
	for _, value := range []string{"junk", `{"v":1,"hash":"","role":"organiser"}`, `{"v":99,"hash":"` + Hash("newer") + `","role":"organiser"}`} {
		logtest.Must(t, book.log.Append(t.Context(), []stream.Record{{Topic: schemas.TopicTokens, Key: key, Value: []byte(value)}}))
	}
	book.keep(t)
	for _, hash := range []string{"", Hash(""), Hash("newer")} {
		if grant, ok := book.Find(hash); ok {
			t.Errorf("%+v holds", grant)
		}
	}
}

func TestFollowingEndsOnlyTheTermsThatLapse(t *testing.T) {
	book, leaving, staying := newBook(t), Grant{Role: Worker}, Grant{Role: Worker}
	Issue(&leaving)
	Issue(&staying)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- book.Follow(ctx) }()
	defer func() { stop(); <-ended }() //nolint:errcheck // it was told to stop

	owner := book.Term(Owner)
	logtest.Must(t, owner.Err())
	logtest.Must(t, Store(ctx, book.log, []Grant{leaving, staying}))
	<-owner.Done()
	short, long := book.Term(leaving.Hash), book.Term(staying.Hash)
	logtest.Must(t, short.Err())
	leaving.Revoked = true
	logtest.Must(t, Store(ctx, book.log, []Grant{leaving}))
	<-short.Done()
	logtest.Must(t, long.Err())
}
