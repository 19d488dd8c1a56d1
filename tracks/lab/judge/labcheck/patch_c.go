package labcheck

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// The harness's helpers come before the student's text, out of reach of its macros.
// Each mark is flushed with all before it, so that it keeps its place among
// writes that bypass stdio.
const (
	cPrelude = `#include <stdio.h>
static void scoreline_mark(const char *mark) { fputs(mark, stdout); fflush(stdout); }
`
	cppPrelude = `#include <cstdio>
#include <exception>
#include <iostream>
using std::cin; using std::cout; using std::cerr; using std::endl;
static void scoreline_mark(const char *mark) { std::cout.flush(); std::fputs(mark, stdout); std::fflush(stdout); }
static int scoreline_thrown(const char *mark) {
  std::fputs(mark, stderr);
  try { throw; }
  catch (const std::exception &e) { std::fprintf(stderr, "uncaught exception: %s\n", e.what()); }
  catch (...) { std::fputs("uncaught exception\n", stderr); }
  return 1;
}
struct scoreline_list { char **list; template <class T> operator T *() const { return (T *)list; } };
`
)

func (p *Patched) patchC(w *work, required []symbol, test event.Autotest) {
	host := w.hostOfTest(required)
	name := "_main"
	src := replaced(w.text[host], test.Replace)
	for w.mentioned(name) {
		name = "_" + name
	}
	src, params := renameMain(w.lang, src, name)
	argv := "(void *)scoreline_argv"
	prelude, run := cPrelude, "{\n%s\n}"
	if w.lang == lexer.CPP {
		argv = "scoreline_arguments"
		prelude, run = cppPrelude, "try {\n%s\n} catch (...) { return scoreline_thrown(\""+p.mark(exceptionMark)+"\"); }"
	}
	// The environment follows the arguments in memory.
	args := []string{"scoreline_argc", argv, "(char **)(scoreline_argv + scoreline_argc + 1)"}
	part := func(file, text string) string {
		return fmt.Sprintf("#line 1 %q\n%s\n", file, callingMain(w.lang, text, name, strings.Join(args[:min(params, len(args))], ", ")))
	}

	var out strings.Builder
	out.WriteString(featureMacros(w.lang, src) + prelude)
	out.WriteString("static int scoreline_argc; static char **scoreline_argv;\n")
	if w.lang == lexer.CPP {
		out.WriteString("static scoreline_list scoreline_arguments;\n")
	}
	out.WriteString(p.reach(w, host, required))
	out.WriteString(part(globalTop, test.GlobalTop))
	// The second line break ends a last line that has a backslash.
	fmt.Fprintf(&out, "#line 1 \"%s\"\n%s\n\n", cEscaper.Replace(host), src)
	out.WriteString(part(globalAbove, test.GlobalAboveMain))
	// It says signed because of those who `#define int long long`.
	out.WriteString("#line 1 \"" + testCode + "\"\n#undef main\nsigned main(signed scoreline_count, char **scoreline_words) {\n")
	out.WriteString("scoreline_argc = scoreline_count; scoreline_argv = scoreline_words; (void)scoreline_argc; (void)scoreline_argv;\n")
	if w.lang == lexer.CPP {
		out.WriteString("scoreline_arguments.list = scoreline_words;\n")
	}
	fmt.Fprintf(&out, "scoreline_mark(%q);\n"+run+"\nscoreline_mark(%q);\nreturn 0;\n}\n", p.mark(startMark), part(testCode, test.Code), p.mark(endMark))
	p.Files[host] = []byte(out.String())
}

var cEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// featureMacros repeats definitions such as _GNU_SOURCE, which only work before
// the first system header.
func featureMacros(lang lexer.Language, src string) string {
	var out strings.Builder
	ts := lex(lang, "", src)
	for i, t := range ts {
		if !t.InDirective || t.Text == "#include" {
			break
		}
		if name := ts.text(i + 1); t.Text == "#define" && strings.HasPrefix(name, "_") && (strings.Contains(name, "_SOURCE") || name == "_FILE_OFFSET_BITS") {
			value := ""
			if ts.at(i+2).Kind == lexer.Number {
				value = ts.text(i + 2)
			}
			fmt.Fprintf(&out, "#ifndef %s\n#define %[1]s %s\n#endif\n", name, value)
		}
	}
	return out.String()
}

// renameMain also gives main the `return 0` that only a function of that name
// may leave out. It keeps every line's number, and counts main's parameters.
func renameMain(lang lexer.Language, src, name string) (renamed string, params int) {
	all, changes := lex(lang, "", src), edits{}
	for i, t := range all {
		if t.Text == "main" && all.is(i+1, "(") && !all.is(i-1, ".", "->") && (!all.is(i-1, "::") || all.at(i-2).Kind != lexer.Identifier) {
			changes.set(t, name)
		}
	}
	ts := all.code()
	partner := ts.partners()
	mentions(lang, ts, func(m mention) {
		switch {
		case ts.text(m.at) != "main":
		case m.member:
			delete(changes, ts[m.at].Offset)
		case m.global && m.role == function:
			body := partner[m.at+1]
			params = len(parameters(ts[m.at+2 : body]))
			for body < len(ts) && !ts.is(body, "{") {
				body++
			}
			if body < len(ts) && partner[body] < len(ts) && !ts.is(m.at-1, "void") {
				changes.set(ts[partner[body]], "return 0; }")
			}
		}
	})
	return changes.apply(src), params
}

func isHeader(name string) bool {
	return !strings.HasPrefix(strings.ToLower(path.Ext(name)), ".c")
}

// hostOfTest picks the source that the test goes into: the one with main, or
// else with a required symbol, or else the first.
func (w *work) hostOfTest(required []symbol) string {
	mains := slices.DeleteFunc(slices.Clone(w.symbols["main"]), func(s symbol) bool { return s.role != function })
	for _, s := range slices.Concat(mains, required) {
		if !isHeader(s.file) {
			return s.file
		}
	}
	var first string
	if i := slices.IndexFunc(w.names, func(name string) bool { return !isHeader(name) }); i >= 0 {
		first = w.names[i]
	}
	if w.lang == lexer.CPP {
		return cmp.Or(first, "scoreline_test.cpp")
	}
	return cmp.Or(first, "scoreline_test.c")
}

// reach gives the lines that let the test's code see required symbols. No file
// is included twice, and a source is included only if nothing less would do.
func (p *Patched) reach(w *work, host string, required []symbol) string {
	var out strings.Builder
	seen := map[string]bool{}
	w.follow(host, seen)
	for _, want := range required {
		all := w.symbols[want.name]
		if slices.ContainsFunc(all, func(s symbol) bool { return seen[s.file] }) {
			continue
		}
		if i := slices.IndexFunc(all, func(s symbol) bool { return isHeader(s.file) }); i >= 0 {
			want = all[i]
		} else if want.standsAlone() {
			out.WriteString(want.String() + ";\n")
			continue
		} else {
			p.Omit = append(p.Omit, want.file)
		}
		w.follow(want.file, seen)
		relative, _ := filepath.Rel(path.Dir(host), want.file) // Both start at the same folder.
		out.WriteString("#include \"" + filepath.ToSlash(relative) + "\"\n")
	}
	return out.String()
}

// follow adds file, and all of the student's that it includes, to seen.
func (w *work) follow(file string, seen map[string]bool) {
	if seen[file] {
		return
	}
	seen[file] = true
	ts := w.tokens[file]
	for i, t := range ts {
		if t.Text != "#include" {
			continue
		}
		name := strings.Trim(ts.text(i+1), `"<>`)
		for _, included := range []string{path.Join(path.Dir(file), name), path.Clean(name)} {
			if _, ok := w.text[included]; ok {
				w.follow(included, seen)
				break
			}
		}
	}
}
