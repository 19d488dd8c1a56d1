package javapatch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// outline is what a class file shows to a compiler of other sources, and to tools that read annotations.
// The format is that of chapter 4 of the Java Virtual Machine Specification.
type outline struct {
	// seen has a line for the class, and one for each member that matters outside it.
	seen                 []string
	names, privateFields []string
	// local classes cannot be named outside their source.
	local bool
}

const (
	private   = 0x0002
	synthetic = 0x1000
	// These say how a method runs, and not how it is called.
	locks, strict = 0x0020, 0x0800
)

// sameOutside reports whether other sources compile alike against both sets, but for the new private fields.
func sameOutside(before, after classes) (newFields []string, same bool) {
	outlines := func(set classes) (map[string]outline, bool) {
		all := map[string]outline{}
		for name, content := range set {
			o, ok := outlineOf(content)
			if !ok {
				return nil, false
			}
			if !o.local {
				all[name] = o
			}
		}
		return all, true
	}
	old, oldOK := outlines(before)
	now, nowOK := outlines(after)
	for name, o := range now {
		newFields = append(newFields, slices.DeleteFunc(o.privateFields, func(f string) bool { return slices.Contains(old[name].privateFields, f) })...)
	}
	return newFields, oldOK && nowOK && maps.EqualFunc(old, now, func(a, b outline) bool { return slices.Equal(a.seen, b.seen) })
}

// derived reports whether a class may have been made from another, by moving it to another package or by adding to it.
func derived(class, from []byte) bool {
	theirs, _ := outlineOf(class)
	ours, _ := outlineOf(from)
	return !ours.local && !slices.ContainsFunc(ours.names, func(name string) bool { return !slices.Contains(theirs.names, name) })
}

// classReader notes a read past the end, and gives zeros from then on.
type classReader struct {
	rest []byte
	pool []constant
	bad  bool
}

// constant is an entry of the pool: a value, or the index of another entry.
type constant struct {
	value string
	index int
}

func (r *classReader) bytes(n int) (b []byte) {
	if r.bad = r.bad || n > len(r.rest); !r.bad {
		b, r.rest = r.rest[:n], r.rest[n:]
	}
	return b
}

func (r *classReader) number(size int) (n int) {
	for _, b := range r.bytes(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (r *classReader) constant() string {
	at := func(i int) constant {
		if r.bad = r.bad || i >= len(r.pool); r.bad {
			return constant{}
		}
		return r.pool[i]
	}
	c := at(r.number(2))
	return c.value + at(c.index).value
}

// list reads a count of so many bytes, and then that many items.
func (r *classReader) list(countSize int, item func() string) string {
	var items []string
	for n := r.number(countSize); n > 0 && !r.bad; n-- {
		items = append(items, item())
	}
	return fmt.Sprintf("%q", items)
}

// constantSizes gives the size of each kind of constant that has a fixed one, by its tag.
var constantSizes = map[int]int{3: 4, 4: 4, 5: 8, 6: 8, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}

func (r *classReader) readPool() {
	const utf8, class, text = 1, 7, 8
	r.pool = make([]constant, max(1, r.number(2)))
	for i := 1; i < len(r.pool) && !r.bad; i++ {
		switch tag := r.number(1); tag {
		case utf8:
			r.pool[i].value = string(r.bytes(r.number(2)))
		case class, text:
			r.pool[i].index = r.number(2)
		default:
			size, known := constantSizes[tag]
			r.bad = r.bad || !known
			r.pool[i].value = string(r.bytes(size))
			i += size / 8 // a long or a double takes two places
		}
	}
}

func (r *classReader) annotation() string {
	return r.constant() + r.list(2, func() string { return r.constant() + "=" + r.element() })
}

func (r *classReader) element() string {
	switch tag := string(r.bytes(1)); tag {
	case "e":
		return tag + r.constant() + r.constant()
	case "@":
		return tag + r.annotation()
	case "[":
		return r.list(2, r.element)
	default:
		return tag + r.constant()
	}
}

// attributes spells out those that matter outside the class named own, by their names.
func (r *classReader) attributes(own string) map[string]string {
	found := map[string]string{}
	r.list(2, func() string {
		name := r.constant()
		a := &classReader{rest: r.bytes(r.number(4)), pool: r.pool}
		switch name {
		case "Deprecated", "EnclosingMethod", "Record":
			found[name] = ""
		case "ConstantValue", "Signature":
			found[name] = a.constant()
		case "Exceptions", "PermittedSubclasses":
			found[name] = a.list(2, a.constant)
		case "RuntimeVisibleAnnotations", "RuntimeInvisibleAnnotations":
			found[name] = a.list(2, a.annotation)
		case "RuntimeVisibleParameterAnnotations", "RuntimeInvisibleParameterAnnotations":
			found[name] = a.list(1, func() string { return a.list(2, a.annotation) })
		case "AnnotationDefault":
			found[name] = a.element()
		case "InnerClasses": // only here does a nested class say that it is private or static
			a.list(2, func() string {
				if inner, _, flags := a.constant(), a.bytes(4), a.number(2); inner == own {
					found[name] = fmt.Sprint(flags)
				}
				return ""
			})
		}
		r.bad = r.bad || a.bad
		return ""
	})
	return found
}

func outlineOf(class []byte) (o outline, ok bool) {
	r := &classReader{rest: class}
	version := r.bytes(8)
	r.readPool()
	flags, own := r.number(2), r.constant()
	head := fmt.Sprintf("%x %d %q %q %s", version, flags, own, r.constant(), r.list(2, r.constant))
	for _, isField := range []bool{true, false} {
		r.list(2, func() string {
			flags, name, kind, attributes := r.number(2), r.constant(), r.constant(), r.attributes("")
			annotated := slices.ContainsFunc(slices.Collect(maps.Keys(attributes)), func(a string) bool { return strings.HasSuffix(a, "Annotations") })
			if flags&synthetic != 0 || name == "<clinit>" {
				return ""
			}
			if o.names = append(o.names, name); flags&private == 0 || annotated {
				o.seen = append(o.seen, fmt.Sprintf("%d %q %q %q", flags&^(locks|strict), name, kind, attributes))
			} else if isField {
				o.privateFields = append(o.privateFields, name)
			}
			return ""
		})
	}
	attributes := r.attributes(own)
	_, o.local = attributes["EnclosingMethod"]
	o.seen = append(o.seen, fmt.Sprintf("%s %q", head, attributes))
	slices.Sort(o.seen)
	return o, !r.bad
}
