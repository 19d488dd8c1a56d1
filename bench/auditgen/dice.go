package auditgen

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"time"
)

// dice is the only source of chance, so the seed decides every byte.
type dice struct{ rand *rand.Rand }

func newDice(seed uint64) dice {
	return dice{rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // Repeatable on purpose.
}

func (d dice) chance(percent int) bool { return d.rand.IntN(100) < percent }

func pick[T any](d dice, from []T) T { return from[d.rand.IntN(len(from))] }

// pickSkewed favours the start of the list, as activity favours a few teams
// and tasks.
func pickSkewed[T any](d dice, from []T) T {
	return from[min(d.rand.IntN(len(from)), d.rand.IntN(len(from)))]
}

// within returns a whole millisecond in the span that begins at from.
func (d dice) within(from time.Time, span time.Duration) time.Time {
	return from.Add(time.Duration(d.rand.Int64N(max(0, span.Milliseconds())+1)) * time.Millisecond)
}

func (d dice) between(from, to time.Time) time.Time { return d.within(from, to.Sub(from)) }

func (d dice) hex(digits int) string {
	raw := make([]byte, (digits+1)/2)
	for i := range raw {
		raw[i] = byte(d.rand.Uint32() & 0xff)
	}
	return hex.EncodeToString(raw)[:digits]
}

func (d dice) sha256() string { return d.hex(64) }

func (d dice) commit() string { return d.hex(40) }

// id returns a UUIDv7 made at the given time.
func (d dice) id(at time.Time) string {
	ms := at.UnixMilli()
	return fmt.Sprintf("%08x-%04x-7%s-8%s-%s", ms>>16, ms&0xffff, d.hex(3), d.hex(3), d.hex(12))
}
