package labcheck

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/lexer"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// pythonRunner runs each part under its own file name, in one module, so the
// student's lines keep their numbers. As in buildservice, the student's program
// runs first and what it prints is not judged, unless the test calls _main().
const pythonRunner = `import os, sys, textwrap, traceback, types
def part(text, name):
    return compile(textwrap.dedent(bytes.fromhex(text).decode("utf-8", "replace")), name, "exec")
def mark(stream, text):
    for each in (sys.stdout, stream):
        if not each.closed:
            each.flush()
    if not stream.closed:
        stream.write(text)
        stream.flush()
def run(out, err, keep_alive):
    name = bytes.fromhex("%x").decode()
    path = os.path.join(os.path.dirname(os.path.abspath(__file__)), os.path.basename(name))
    with open(path, "rb") as file:
        student = compile(file.read(), name, "exec")
    top, above, code = part("%x", %q), part("%x", %q), part("%x", %q)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    scope = module.__dict__
    scope["__file__"] = sys.argv[0] = path
    def main():
        try:
            exec(student, scope)
        except SystemExit as stop:
            if stop.code:
                raise
    scope["_main"] = main
    exec(top, scope)
    if %s:
        main()
    exec(bytes.fromhex("%x"), scope)
    exec(above, scope)
    mark(out, %q)
    try:
        exec(code, scope)
    except Exception as error:
        mark(err, %q)
        traceback.print_exception(type(error), error, error.__traceback__.tb_next)
        sys.exit(1)
    mark(out, %q)
run(sys.stdout, sys.stderr, sys.modules["__main__"])
`

func (p *Patched) patchPython(w *work, main string, test event.Autotest) {
	if len(w.names) == 0 {
		p.Missing, p.Reason, p.Files = "main", "there is no Python file to test", nil
		return
	}
	if main = path.Clean(main); !slices.Contains(w.names, main) {
		main = w.names[0]
	}
	runsFirst := "True"
	if lex(lexer.Python, "", test.Code).has("_main") && len(w.symbols["_main"]) == 0 {
		runsFirst = "False"
	}
	// A required name from another file is imported, unless the program has it by then.
	var imports strings.Builder
	for _, want := range test.Require {
		if found, name, _ := w.require(want); !slices.ContainsFunc(found, func(s symbol) bool { return s.file == main }) {
			module := strings.TrimSuffix(strings.TrimPrefix(found[0].file, path.Dir(main)+"/"), path.Ext(found[0].file))
			fmt.Fprintf(&imports, "%q in globals() or globals().update({%[1]q: getattr(__import__('importlib').import_module(%q), %[1]q)})\n", name, strings.ReplaceAll(module, "/", "."))
		}
	}
	p.Main = path.Join(path.Dir(main), "scoreline_test.py")
	p.Files[main] = []byte(replaced(w.text[main], test.Replace))
	p.Files[p.Main] = fmt.Appendf(nil, pythonRunner, main, test.GlobalTop, globalTop, test.GlobalAboveMain, globalAbove, test.Code, testCode,
		runsFirst, imports.String(), p.mark(startMark), p.mark(exceptionMark), p.mark(endMark))
}
