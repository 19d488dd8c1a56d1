package labcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// The test's code is a method of its own, since javac refuses statements after a throw.
const javaHarness = `}
public static void main(java.lang.String[] args) {
  java.io.PrintStream out = java.lang.System.out, err = java.lang.System.err;
  out.print(%q); out.flush();
  try { scorelineTest(args); }
  catch (java.lang.Throwable e) { out.flush(); err.print(%q); e.printStackTrace(err); java.lang.System.exit(1); }
  java.lang.System.out.flush(); out.print(%q); out.flush();
}`

func (p *Patched) patchJava(w *work, main string, test event.Autotest) {
	class, ok := w.javaClass(main[strings.LastIndex(main, ".")+1:])
	if !ok {
		p.Missing, p.Reason, p.Files = "class", "there is no class to put the test in", nil
		return
	}
	src := replaced(w.text[class.file], test.Replace)
	ts := lex(lexer.Java, "", src)
	open, end := classBody(ts, class.name)
	name := "_main"
	for w.mentioned(name) {
		name = "_" + name
	}
	// Split after the package statement, and before the class's last brace.
	top, pkg := 0, ""
	if i := slices.IndexFunc(ts[:open], func(t token) bool { return t.Text == ";" }); i > 0 && ts.is(0, "package") {
		pkg, _ = dottedUpTo(ts, i-1)
		top, pkg = ts[i].End, pkg+"."
	}
	p.Main, p.mapped = pkg+class.name, class.file
	changes, args := edits{}, "new java.lang.String[0]"
	for i := open; i < end; i++ {
		if ts.is(i, "main") && ts.is(i+1, "(") && (!ts.is(i-1, ".") || ts.is(i-2, class.name)) {
			changes.set(ts[i], name)
			if ts.is(i-1, "void") && ts.is(i+2, ")") {
				args = ""
			}
		}
	}
	bottom := len(src)
	if end < len(ts) {
		bottom = ts[end].Offset
	}

	var out strings.Builder
	line := 1
	add := func(file string, from int, text string) {
		p.pieces = append(p.pieces, piece{line, event.Place{File: file, Line: from}})
		out.WriteString(text + "\n")
		line += lineCount(text + "\n")
	}
	add(class.file, 1, src[:top])
	add(globalTop, 1, test.GlobalTop)
	add(class.file, 1+lineCount(src[:top]), changes.apply(src[:bottom])[top:])
	add(globalAbove, 1, callingMain(lexer.Java, test.GlobalAboveMain, name, args))
	add(testCode, 1, "; private static void scorelineTest(java.lang.String[] args) throws java.lang.Throwable {")
	add(testCode, 1, callingMain(lexer.Java, test.Code, name, args))
	add(testCode, 1+lineCount(test.Code), strings.ReplaceAll(fmt.Sprintf(javaHarness, p.mark(startMark), p.mark(exceptionMark), p.mark(endMark)), "\n", " "))
	add(class.file, 1+lineCount(src[:bottom]), src[bottom:])
	p.Files[class.file] = []byte(out.String())
}

func lineCount(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

// javaClass picks the top-level class called name, or else the one with main, or else the first.
func (w *work) javaClass(name string) (best symbol, found bool) {
	rank := 0
	for _, class := range w.classes {
		ts, r := w.tokens[class.file], 1
		if class.name == name {
			return class, true
		}
		if rank < 2 && slices.ContainsFunc(w.symbols["main"], func(s symbol) bool { return s.file == class.file }) {
			if open, end := classBody(ts, class.name); ts[open:end].has("main") {
				r = 2
			}
		}
		if r > rank {
			best, rank = class, r
		}
	}
	return best, rank > 0
}

// classBody gives the indices of a class's braces, or len(ts) for one that is not there.
func classBody(ts tokens, name string) (open, end int) {
	for named := false; open < len(ts); open++ {
		if named = named || ts.is(open, name) && tagWords[ts.text(open-1)]; named && ts.is(open, "{") {
			return open, ts.partners()[open]
		}
	}
	return open, open
}
