package replay

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// libtool compiles each source twice, for a shared library and for an archive, and the products often take only one.
// The other still has to compile and link, but if it is made of the same text it need not be optimised for that.

// unoptimised has clang check and emit code as usual, but skip its optimiser and instrumentation.
var unoptimised = []string{"-Xclang", "-disable-llvm-passes"}

// spareTwins maps each compilation that reaches no product to one that does, and that differs only in being position-independent.
func (p *plan) spareTwins(steps []*step, isProduct func(string) bool) map[*step]*step {
	needed := map[state]bool{}
	for name := range p.History {
		if isProduct(name) {
			needed[p.base(name)] = true
		}
	}
	used, spare := map[string]*step{}, []*step{}
	for _, s := range slices.Backward(steps) {
		isNeeded := false
		for _, id := range s.Writes {
			isNeeded = isNeeded || id.isFile() && needed[id]
		}
		if !isNeeded {
			spare = append(spare, s)
			continue
		}
		for _, id := range s.Reads {
			needed[id] = true
		}
		used[s.compilation()] = s
	}
	twins := map[*step]*step{}
	for _, s := range spare {
		if key := s.compilation(); key != "" && used[key] != nil {
			twins[s] = used[key]
		}
	}
	return twins
}

// compilation is the same for twins, and "" for what is no compilation by clang.
func (s *step) compilation() string {
	if !strings.HasPrefix(path.Base(s.Program), "clang") || !slices.Contains(s.Args, "-c") {
		return ""
	}
	return quote(s.Program, s.Dir) + quote(slices.DeleteFunc(s.argsButOutputs(), func(arg string) bool { return arg == "-fPIC" || arg == "-DPIC" })...)
}

func (s *step) argsButOutputs() (args []string) {
	for i := 0; i < len(s.Args); i++ {
		switch s.Args[i] {
		case "-o", "-MF", "-MT":
			i++
		case "-c", "-MD", "-MMD", "-MP":
		default:
			args = append(args, s.Args[i])
		}
	}
	return args
}

// compareTwins sets the script's arguments to unoptimised if the two see the same text.
func (p *plan) compareTwins(spare, used *step) {
	preprocess := func(s *step) string {
		return quote(slices.Concat([]string{"env", "-i"}, p.Envs[s.Env], s.argsButOutputs(), []string{"-E", "-P", "-w", "-o"})...)
	}
	fmt.Fprintf(&p.script, "if %s %[3]s/spare && %[2]s %[3]s/used && cmp -s %[3]s/spare %[3]s/used; then set -- %s; fi\n",
		preprocess(spare), preprocess(used), runDir, quote(unoptimised...))
}
