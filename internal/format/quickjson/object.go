package quickjson

import (
	"bytes"
	"strconv"
)

// Object reads the members of a plain object in turn. After each Next, the
// caller takes the value by one of the other methods. What those return means
// nothing unless Plain is true at the end. The caller looks for repeated names.
type Object struct {
	text []byte
	// next is the position to read from, or declined.
	next   int
	closed bool
}

// ReadObject starts on a text that should be one object.
func ReadObject(text []byte) Object { return Object{text: text} }

// Next returns the name of the next member, if there is one.
func (o *Object) Next() (name []byte, ok bool) {
	before := byte(',')
	if o.next == 0 {
		before = '{'
	}
	i := pastSpace(o.text, o.next)
	if at(o.text, i) != before {
		o.closed = before == ',' && at(o.text, i) == '}' && pastSpace(o.text, i+1) == len(o.text)
		return nil, false
	}
	name, o.next = nameAt(o.text, i+1)
	return name, o.next != declined
}

// Plain reports whether all of the text has been read, and nothing was declined.
func (o *Object) Plain() bool { return o.closed }

// Decline ends the reading.
func (o *Object) Decline() { o.next = declined }

// Offset is the position in the text past what has been read.
func (o *Object) Offset() int { return o.next }

func (o *Object) takeTo(end int) []byte {
	start := o.next
	if o.next = end; end == declined {
		return nil
	}
	return o.text[start:end]
}

// Text takes a string that has no escapes, or null for an empty one. The result is part of the text.
func (o *Object) Text() []byte {
	if end := pastName(o.text, o.next); end != declined {
		value := o.takeTo(end)
		return value[1 : len(value)-1]
	}
	switch value := o.takeTo(pastScalar(o.text, o.next)); {
	case at(value, 0) == '"' && bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	case at(value, 0) != 'n':
		o.Decline()
	}
	return nil
}

// Int takes an integer.
func (o *Object) Int() int64 {
	n, err := strconv.ParseInt(string(o.takeTo(pastInteger(o.text, o.next))), 10, 64)
	if err != nil {
		o.Decline()
	}
	return n
}

// Canonical takes a value that is in canonical form already. The result is part of the text.
func (o *Object) Canonical() []byte { return o.takeTo(pastCanonical(o.text, o.next, maxDepth)) }

// Canonicalize takes any value, and returns a copy in canonical form.
func (o *Object) Canonicalize() (value []byte) {
	value, o.next = appendCanonical(make([]byte, 0, len(o.text)-o.next), o.text, o.next, maxDepth)
	return value
}
