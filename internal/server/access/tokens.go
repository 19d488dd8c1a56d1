// Package access keeps the tokens that the API accepts. Only their hashes are stored.
package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// Role says what a caller may do.
type Role string

// The roles.
const (
	Organiser Role = "organiser"
	Entrant   Role = "entrant"
	Worker    Role = "worker"
	// Public is the role of a caller with no token.
	Public Role = "public"
)

// Grant is what one token allows. It is a record of the tokens topic.
type Grant struct {
	V    int    `json:"v"`
	Hash string `json:"hash"`
	Role Role   `json:"role"`
	// Entrant is set for that role, and Contest if the token is for only one.
	Entrant string `json:"entrant,omitzero"`
	Contest string `json:"contest,omitzero"`
	Note    string `json:"note,omitzero"`
	Created int64  `json:"created"`
	Revoked bool   `json:"revoked,omitzero"`
}

// ID names a token without giving it away.
func (g Grant) ID() string { return g.Hash[:min(len(g.Hash), 12)] }

// Enters reports whether the grant is that of an entrant of the contest.
func (g Grant) Enters(contest string) bool {
	return g.Role == Entrant && cmp.Or(g.Contest, contest) == contest
}

// Hash needs no salt or stretching, since a token has 128 random bits.
func Hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Issue makes a token for a grant, which Store must then keep.
func Issue(g *Grant) (token string) {
	token = "sl_" + rand.Text()
	g.Hash, g.Created = Hash(token), time.Now().UnixMilli()
	return token
}

const key = "tokens"

// Store publishes grants. One that is Revoked stays so.
func Store(ctx context.Context, log stream.Log, grants []Grant) error {
	records := make([]stream.Record, len(grants))
	for i, g := range grants {
		g.V = schemas.FormatVersion
		var err error
		if records[i], err = stream.Event(schemas.TopicTokens, key, g.ID(), g); err != nil {
			return err
		}
	}
	return log.Append(ctx, records)
}

// Book is a copy of the tokens topic. It is safe for concurrent use.
type Book struct {
	log stream.Log

	mu     sync.Mutex
	ends   []int64
	grants map[string]Grant
	terms  map[string]term
}

// Open reads the tokens.
func Open(ctx context.Context, log stream.Log) (*Book, error) {
	b := &Book{log: log, terms: map[string]term{}}
	return b, b.Refresh(ctx)
}

// Refresh takes in what has been added or revoked since.
func (b *Book) Refresh(ctx context.Context) error {
	ends, err := b.log.Ends(ctx, schemas.TopicTokens)
	if err != nil {
		return fmt.Errorf("read the tokens: %w", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.grants != nil && slices.Equal(ends, b.ends) {
		return nil
	}
	grants := map[string]Grant{}
	err = b.log.Scan(ctx, schemas.TopicTokens, key, func(record stream.Record) error {
		var g Grant
		// The dedup stage makes a dead letter of junk. A newer release may have narrowed a token in ways unknown here.
		if schemas.Unmarshal(record.Value, &g) == nil && len(g.Hash) == 2*sha256.Size {
			g.Revoked = g.Revoked || grants[g.Hash].Revoked || g.V != schemas.FormatVersion
			grants[g.Hash] = g
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the tokens: %w", err)
	}
	b.ends, b.grants = ends, grants
	for hash := range b.terms {
		b.endIfLapsed(hash)
	}
	return nil
}

// Find returns the grant with this hash, unless it is unknown or revoked.
func (b *Book) Find(hash string) (Grant, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	g, ok := b.grants[hash]
	return g, ok && !g.Revoked
}

// Unused reports that no token was ever made. Revoking them all opens nothing.
func (b *Book) Unused() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.grants) == 0
}

// All lists the grants, oldest first.
func (b *Book) All() []Grant {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.SortedFunc(maps.Values(b.grants), func(x, y Grant) int {
		return cmp.Or(cmp.Compare(x.Created, y.Created), cmp.Compare(x.Entrant, y.Entrant), cmp.Compare(x.Hash, y.Hash))
	})
}
