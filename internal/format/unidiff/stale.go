package unidiff

import "slices"

const (
	maxFuzz = 5
	// patch takes this many lines that are missing at a diff's end for blank context.
	maxChopped = 3
)

// placement is a hunk, without the context that was ignored, and the index of its first line.
type placement struct {
	hunk
	at, ignored int
}

// applyStale records p's hunks where git apply would put them or, failing that,
// GNU patch with fuzz. If neither would take them all, it records none.
func (e *editor) applyStale(p *patch) bool {
	if slices.ContainsFunc(p.hunks, func(h hunk) bool { return !h.numbered || h.miscounted || h.count(' ') == len(h.edits) }) {
		return false
	}
	places := e.placeLikeGit(p.hunks)
	if places == nil {
		places = e.placeLikePatch(p.hunks)
	}
	for i, place := range places {
		switch stated := p.hunks[i].first(); {
		case place.ignored > 0:
			e.repairs.add("%s: applied hunk %d at line %d although its context is stale (fuzz %d)", e.name, i+1, place.at+1, place.ignored)
		case place.at != stated:
			e.repairs.add("%s: moved hunk %d from line %d to line %d", e.name, i+1, stated+1, place.at+1)
		}
		e.record(place.hunk, place.at, p.crlf)
	}
	return places != nil
}

// first is the index of the line at which h says that it starts.
func (h hunk) first() int {
	if h.count('+') == len(h.edits) {
		return h.start
	}
	return max(h.start-1, 0)
}

// context counts the unchanged lines at each end of a hunk that changes something.
func (h hunk) context() (leading, trailing int) {
	for h.edits[leading].op == ' ' {
		leading++
	}
	for h.edits[len(h.edits)-1-trailing].op == ' ' {
		trailing++
	}
	return leading, trailing
}

// placeLikeGit wants all the context, in lines that no earlier hunk covers. It
// measures distances in the file as those hunks have left it.
func (e *editor) placeLikeGit(hunks []hunk) (places []placement) {
	const covered = -1
	image := make([]int, len(e.lines))
	for i := range image {
		image[i] = i
	}
	for _, h := range hunks {
		before := h.side('-')
		pattern, last := e.exact.pattern(before), len(image)-len(before)
		_, trailing := h.context()
		fits := func(at int) bool {
			return at >= 0 && at <= last && (h.start > 1 || at == 0) && (trailing > 0 || at == last) &&
				e.exact.matches(pattern, image[at]) && !slices.Contains(image[at:at+len(before)], covered)
		}
		e.work.spend(len(image))
		if h.chopped > 0 || len(before) == 0 && h.start <= 1 && len(image) > 0 {
			return nil
		}
		if len(before) == 0 { // git takes the lack of context for the end of the file
			places = append(places, placement{hunk: h, at: len(e.lines)})
			image = slices.Concat(image, slices.Repeat([]int{covered}, len(h.edits)))
			continue
		}
		at, found := e.nearest(min(max(h.newStart-1, 0), len(image)), len(image), fits)
		if !found {
			return nil
		}
		places = append(places, placement{hunk: h, at: image[at]})
		image = slices.Replace(image, at, at+len(before), slices.Repeat([]int{covered}, len(h.side('+')))...)
	}
	return places
}

// nearest tries the places within reach of guess, the later one of each two first.
func (e *editor) nearest(guess, reach int, fits func(at int) bool) (at int, found bool) {
	for distance := 0; distance <= reach && *e.work >= 0; distance++ {
		e.work.spend(2)
		for _, at := range [...]int{guess + distance, guess - distance} {
			if fits(at) {
				return at, true
			}
		}
	}
	return 0, false
}

// placeLikePatch goes down the file, and ignores as little of each hunk's outer context as it can.
func (e *editor) placeLikePatch(hunks []hunk) (places []placement) {
	drift, done := 0, 0 // done counts the lines up to the last change
	for i, h := range hunks {
		h.edits = append(slices.Clip(h.edits), slices.Repeat([]edit{{' ', line{eol: "\n"}}}, h.chopped)...)
		leading, trailing := h.context()
		at, fuzz, found := 0, 0, false
		for ; fuzz <= min(maxFuzz, max(leading, trailing)); fuzz++ {
			if at, found = e.findFuzzy(h, h.side('-'), h.first()+drift, done, fuzz); found {
				break
			}
			if after := h.side('+'); i == 0 {
				if _, reversed := e.findFuzzy(h, after, max(h.newStart-1, 0), 0, fuzz); reversed {
					return nil
				}
			}
		}
		if !found || at+leading < done {
			return nil
		}
		drift, done = at-h.first(), at+len(h.side('-'))-trailing
		h.edits = h.edits[:len(h.edits)-min(trailing, max(done+trailing-len(e.lines), 0))]
		places = append(places, placement{h, min(at, len(e.lines)), fuzz})
	}
	return places
}

// findFuzzy finds one side of a hunk. The end with more context loses it first,
// and until then the other end is taken for an end of the file.
func (e *editor) findFuzzy(h hunk, side []string, guess, done, fuzz int) (at int, found bool) {
	if len(side) == 0 {
		return guess, guess >= 0
	}
	leading, trailing := h.context()
	skipFirst, skipLast := fuzz-max(trailing-leading, 0), fuzz-max(leading-trailing, 0)
	core := side[max(skipFirst, 0) : len(side)-max(skipLast, 0)]
	pattern, last := e.exact.pattern(core), len(e.lines)-len(side)+max(skipLast, 0)
	fits := func(at int) bool {
		return at >= 0 && at <= last && (len(core) == 0 || e.exact.matches(pattern, at+max(skipFirst, 0)))
	}
	switch {
	case skipFirst < 0 && h.start <= 1:
		return 0, done <= leading && fits(0)
	case skipLast < 0:
		return last, last >= done && fits(last)
	}
	if guess >= done {
		guess = min(guess, last)
		return e.nearest(guess, max(last-guess, guess-done), func(at int) bool { return at >= done && fits(at) })
	}
	// For a guess among the finished lines, patch starts as far before it as those reach after it.
	from := 2*guess - done
	if !fits(from) && fits(done) {
		return done, true
	}
	return e.nearest(from, last-from, func(at int) bool { return at >= from && fits(at) })
}
