package quickjson

import (
	"bytes"
	"slices"
)

// member is a name of an object, and the place of the name and its value in the output.
type member struct {
	name       []byte
	start, end int
}

// appendCanonical appends the canonical form of the value at i, and returns the position past it.
func appendCanonical(out, text []byte, i, depth int) ([]byte, int) {
	switch c := at(text, i); {
	case depth == 0:
		return out, declined
	case c == '{':
		return appendObject(out, text, i, depth)
	case c == '[':
		return appendArray(out, text, i, depth)
	}
	end := pastScalar(text, i)
	if end == declined {
		return out, declined
	}
	return append(out, text[i:end]...), end
}

func appendArray(out, text []byte, i, depth int) ([]byte, int) {
	if end := pastSpace(text, i+1); at(text, end) == ']' {
		return append(out, "[]"...), end + 1
	}
	for {
		out, i = appendCanonical(append(out, text[i]), text, pastSpace(text, i+1), depth-1)
		if i = pastSpace(text, i); at(text, i) == ']' {
			return append(out, ']'), i + 1
		} else if at(text, i) != ',' {
			return out, declined
		}
	}
}

func appendObject(out, text []byte, i, depth int) ([]byte, int) {
	if end := pastSpace(text, i+1); at(text, end) == '}' {
		return append(out, "{}"...), end + 1
	}
	members, sorted := make([]member, 0, 12), true // a fixed size stays on the stack
	for {
		out = append(out, text[i]) // a brace or a comma
		m := member{start: len(out)}
		if m.name, i = nameAt(text, i+1); i == declined {
			return out, declined
		}
		out = append(append(append(out, '"'), m.name...), '"', ':')
		out, i = appendCanonical(out, text, i, depth-1)
		sorted = sorted && (len(members) == 0 || bytes.Compare(members[len(members)-1].name, m.name) < 0)
		m.end = len(out)
		members = append(members, m)
		if i = pastSpace(text, i); at(text, i) != ',' {
			break
		}
	}
	if at(text, i) != '}' || !sorted && !reorder(out, members) {
		return out, declined
	}
	return append(out, '}'), i + 1
}

// nameAt reads a name and its colon, and returns the position of the value.
func nameAt(text []byte, i int) ([]byte, int) {
	i = pastSpace(text, i)
	end := pastName(text, i)
	colon := pastSpace(text, end)
	if at(text, colon) != ':' {
		return nil, declined
	}
	return text[i+1 : end-1], pastSpace(text, colon+1)
}

// reorder sorts the members with which out ends, unless two have one name.
func reorder(out []byte, members []member) bool {
	first := members[0].start
	unsorted := append(make([]byte, 0, 512), out[first:]...)
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	out = out[:first]
	for i, m := range members {
		if i > 0 {
			if bytes.Equal(members[i-1].name, m.name) {
				return false
			}
			out = append(out, ',')
		}
		out = append(out, unsorted[m.start-first:m.end-first]...)
	}
	return true
}
