package kafkalog

import (
	"cmp"
	"slices"
	"sync"

	"github.com/scoreline/scoreline/internal/stream"
)

// nearBytes is how much of other keys' records is cheaper to read than to skip.
const nearBytes = 32 << 10

// index says where each key's records lie in the parts of one partition that have been read.
type index struct {
	mu sync.Mutex
	// birth tells the partition from an earlier one of the same name. It is "" until the stored segments have been looked for.
	birth string
	// next is the offset at which more stored segments would be found.
	next int64
	// segments are in order of From. They may overlap, and leave gaps.
	segments []*segment
}

// segment accounts for every record of a range of offsets.
type segment struct {
	extent
	keys map[string][]extent
	// reach, until the segment is sealed, has what Bytes was after each key's last record.
	reach map[string]int
}

// extent is the offsets from From up to To, and about the size of what they hold.
type extent struct {
	From  int64 `json:"from"`
	To    int64 `json:"to"`
	Bytes int   `json:"bytes"`
}

func (s *segment) sealed() bool { return s.reach == nil }

func (s *segment) add(r stream.Record) {
	size, extents := r.Size()+recordOverhead, s.keys[r.Key]
	if gap := s.Bytes - s.reach[r.Key]; len(extents) > 0 && gap <= nearBytes {
		last := &extents[len(extents)-1]
		last.To, last.Bytes = r.Offset+1, last.Bytes+gap+size
	} else {
		s.keys[r.Key] = append(extents, extent{From: r.Offset, To: r.Offset + 1, Bytes: size})
	}
	s.Bytes += size
	s.reach[r.Key] = s.Bytes
}

func (x *index) insert(s *segment) {
	at, _ := slices.BinarySearchFunc(x.segments, s.From, func(held *segment, from int64) int { return cmp.Compare(held.From, from) })
	x.segments = slices.Insert(x.segments, at, s)
}

// firstGap returns the first offset, from one on, that none of some segments accounts for.
func firstGap(segments []*segment, offset int64) int64 {
	for _, s := range segments {
		if s.From <= offset {
			offset = max(offset, s.To)
		}
	}
	return offset
}

// note takes in a batch of all keys that was read from an offset.
func (x *index) note(offset int64, batch stream.Batch) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if offset = firstGap(x.segments, offset); offset >= batch.Next {
		return
	}
	s := &segment{extent: extent{From: offset}, keys: map[string][]extent{}, reach: map[string]int{}}
	if at := slices.IndexFunc(x.segments, func(held *segment) bool { return !held.sealed() && held.To == offset }); at >= 0 {
		s = x.segments[at]
	} else {
		x.insert(s)
	}
	for _, r := range batch.Records {
		if r.Offset >= offset {
			s.add(r)
		}
	}
	s.To = batch.Next
}

// adjoins reports whether records from an offset would leave no new gap before them.
func (x *index) adjoins(offset int64) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return len(x.segments) == 0 || firstGap(x.segments, offset-1) >= offset
}

// find returns the extents that hold a key's records from an offset up to known, where the index has a gap.
func (x *index) find(key string, offset int64) (extents []extent, known int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, s := range x.segments {
		if s.From > offset || s.To <= offset {
			continue
		}
		for _, e := range s.keys[key] {
			if e.From = max(e.From, offset); e.From < e.To {
				extents = append(extents, e)
			}
		}
		offset = s.To
	}
	return extents, offset
}

// seal ends, and returns, the segments that have grown to a size or have run into another.
func (x *index) seal(size int) (done []*segment) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, s := range x.segments {
		if !s.sealed() && (s.Bytes >= size || firstGap(x.segments, s.To) > s.To) {
			s.reach, done = nil, append(done, s)
		}
	}
	return done
}

// dropIfSpare forgets a segment, and says so, if other sealed ones account for all of it.
func (x *index) dropIfSpare(s *segment) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	at := slices.Index(x.segments, s)
	others := slices.DeleteFunc(slices.Clone(x.segments), func(held *segment) bool { return held == s || !held.sealed() })
	if at >= 0 && firstGap(others, s.From) < s.To {
		return false
	} else if at >= 0 {
		x.segments = slices.Delete(x.segments, at, at+1)
	}
	return true
}
