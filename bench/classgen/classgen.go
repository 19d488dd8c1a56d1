// Package classgen writes seeded programs in C, C++, Java and Python, and
// disguised copies of them. They have the shape of students' work, with the
// loops and guards that everyone writes, but are not meant to be run.
package classgen

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// Extensions name the languages.
var Extensions = []string{"c", "cpp", "java", "py"}

// node is a statement, or the head of a body. In its text, $0 to $9 are names
// and $s is a string.
type node struct {
	kind, text string
	body       []node
}

// Program is a list of functions.
type Program []node

// New returns the program of a seed.
func New(seed uint64, functions int) Program {
	g := generator{rand.New(rand.NewPCG(seed, 1))}
	var p Program
	for range functions {
		body := []node{{kind: "let", text: "$2 = 0"}, {kind: "let", text: "$3 = " + g.term()}, {kind: "let", text: "$4 = " + g.term()}}
		body = append(body, g.block(4+g.IntN(4), 0)...)
		p = append(p, node{kind: "def", body: append(body, node{text: "return $2 + " + g.term()})})
	}
	return p
}

type generator struct{ *rand.Rand }

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g generator) variable() string { return g.pick("$2", "$3", "$4") }

func (g generator) term() string {
	return g.pick("$1", "$2", "$3", "$4", "1", "2", "$0[$3]", "$0[$4]", "$0[$1 - 1]", "abs($2)")
}

func (g generator) expression() string {
	text := g.term()
	for range g.IntN(3) {
		text += g.pick(" + ", " - ", " * ", " / ", " % ") + g.term()
	}
	return text
}

func (g generator) block(size, depth int) (nodes []node) {
	for range size {
		switch n := g.IntN(10); {
		case n < 2 && depth < 2:
			body := append([]node{{text: g.variable() + g.pick(" += $0[$5]", " = $0[$5]")}}, g.block(g.IntN(3), depth+1)...)
			nodes = append(nodes, node{kind: "for", body: body})
		case n < 4 && depth < 2:
			test := g.variable() + g.pick(" < ", " == ", " >= ", " != ") + g.expression()
			nodes = append(nodes, node{g.pick("if", "if", "while"), test, g.block(1+g.IntN(3), depth+1)})
		case n == 4:
			nodes = append(nodes, node{text: "print($s, " + g.term() + ")"})
		case n == 5:
			nodes = append(nodes, node{text: "$0[" + g.variable() + "] = " + g.expression()})
		default:
			nodes = append(nodes, node{text: g.variable() + g.pick(" = ", " += ", " -= ") + g.expression()})
		}
	}
	return nodes
}

// Disguise returns a copy with half as many junk functions added, all functions
// shuffled, and padding before every second statement on average.
func (p Program) Disguise(seed uint64) Program {
	g := generator{rand.New(rand.NewPCG(seed, 2))}
	disguised := New(g.Uint64(), len(p)/2)
	for _, function := range p {
		function.body = append([]node{{kind: "let", text: "$6 = 0"}, {kind: "let", text: "$7 = 1"}}, g.pad(function.body)...)
		disguised = append(disguised, function)
	}
	g.Shuffle(len(disguised), func(i, j int) { disguised[i], disguised[j] = disguised[j], disguised[i] })
	return disguised
}

func (g generator) pad(nodes []node) (padded []node) {
	for _, n := range nodes {
		switch g.IntN(10) {
		case 0:
			padded = append(padded, node{text: "$6 += " + g.variable()})
		case 1:
			padded = append(padded, node{text: "$6 = $6 * 2 + $1"})
		case 2:
			padded = append(padded, node{"if", "$7 < 0", []node{{text: "print($s, $7)"}}})
		case 3:
			padded = append(padded, node{"if", "$f", g.block(2, 1)})
		case 4:
			padded = append(padded, node{text: "$7 = abs($7)"})
		}
		n.body = g.pad(n.body)
		padded = append(padded, n)
	}
	return padded
}

var placeholder = regexp.MustCompile(`\$.`)

// Text spells the program in a language. The seed picks names, strings,
// comments and layout.
func (p Program) Text(extension string, seed uint64) string {
	w := writer{generator: generator{rand.New(rand.NewPCG(seed, 3))}, python: extension == "py"}
	w.indent, w.brace = w.pick("  ", "    ", "\t"), w.pick(" {", "\n{")
	frame := map[string][3]string{
		"c":    {"#include <stdio.h>\n", "int $9(int *$0, int $1)", ""},
		"cpp":  {"#include <vector>\nusing namespace std;\n", "int $9(vector<int> &$0, int $1)", ""},
		"java": {"import java.util.*;\npublic class Main {\n", "static int $9(int[] $0, int $1)", "}\n"},
		"py":   {"import sys\n", "def $9($0, $1)", ""},
	}[extension]
	w.out.WriteString(frame[0])
	for _, function := range p {
		for i := range w.names {
			w.names[i] = fmt.Sprint(w.pick("count", "value", "total", "index", "item"), 10*w.IntN(100)+i)
		}
		function.text = frame[1]
		w.write(function, "")
	}
	return w.out.String() + frame[2]
}

type writer struct {
	generator
	out           strings.Builder
	python        bool
	indent, brace string
	names         [10]string
}

func (w *writer) either(braced, python string) string {
	if w.python {
		return python
	}
	return braced
}

func (w *writer) write(n node, margin string) {
	if w.IntN(6) == 0 {
		fmt.Fprintf(&w.out, "%s%s step %d\n", margin, w.either("//", "#"), w.IntN(100))
	}
	switch n.kind {
	case "let":
		n.text = w.either("int ", "") + n.text
	case "for":
		n.text = w.either("for (int $5 = 0; $5 < $1; "+w.pick("$5++", "++$5", "$5 += 1")+")", "for $5 in range($1)")
	case "if", "while":
		n.text = n.kind + w.either(" ("+n.text+")", " "+n.text)
	}
	w.out.WriteString(margin + placeholder.ReplaceAllStringFunc(n.text, func(name string) string {
		switch name {
		case "$s":
			return fmt.Sprintf(`"result %d"`, w.IntN(100))
		case "$f":
			return w.either("false", "False")
		}
		return w.names[name[1]-'0']
	}))
	if n.body == nil {
		w.out.WriteString(w.either(";\n", "\n"))
		return
	}
	w.out.WriteString(w.either(w.brace, ":") + "\n")
	for _, child := range n.body {
		w.write(child, margin+w.indent)
	}
	w.out.WriteString(w.either(margin+"}\n", ""))
}
