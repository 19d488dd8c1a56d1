package judge

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Build files are watched as they call a C or C++ compiler, so that bans and
// memory checks can go by the same sources and flags.

const (
	spyDir        = boxDir + "/spy"
	maxCallsBytes = 4 << 20
	notInstalled  = "not installed:"

	// spyScript stands for a compiler. It adds -g for backtraces, which changes no code.
	spyScript = `#!/bin/sh
printf '%s\0' "$PWD" "$@" '
' >>"${0%/*}/calls"
PATH=$SCORELINE_PATH
exec "${0##*/}" "$@" -g
`
	// spiedScript runs a command with the spies in the folder $0, and the tool $1, first on its PATH.
	spiedScript = `case $1 in /*) PATH=${1%/*}:$PATH ;; esac; shift
case $1 in */*) ;; *) command -v "$1" >/dev/null || { echo "` + notInstalled + ` $1"; exit 127; } ;; esac
for c in cc gcc clang c++ g++ clang++; do ! command -v $c >/dev/null || ln -sf spy "$0/$c"; done
export SCORELINE_PATH="$PATH" PATH="$0:$PATH"
exec "$@"`
)

// traced is how a program was compiled, with paths from the top of the student's work.
type traced struct {
	Sources []string `json:"sources,omitempty"`
	Flags   []string `json:"flags,omitempty"`
}

// call is one run of a compiler.
type call struct {
	traced
	output            string
	objects           []string
	links, hasArchive bool
}

var nativeSources = []string{".c", ".cc", ".cpp", ".cxx", ".c++", ".s"}

// readCall keeps the flags that decide what a source means or what it is linked with.
func readCall(dir string, args []string, src string) call {
	c := call{links: true}
	place := func(name string) string {
		if !path.IsAbs(name) {
			name = path.Join(dir, name)
		}
		for _, top := range []string{sourceDir, src} { // the second, without a sandbox
			if inner, found := strings.CutPrefix(name+"/", top+"/"); found {
				return path.Clean(inner)
			}
		}
		return name
	}
	for i := 0; i < len(args); i++ {
		arg, option, value := args[i], "", ""
		for _, known := range []string{"-o", "-iquote", "-isystem", "-include", "-I", "-L", "-D", "-U", "-l", "-MF", "-MT"} {
			if rest, found := strings.CutPrefix(arg, known); found {
				if option, value = known, rest; rest == "" && i+1 < len(args) {
					i++
					value = args[i]
				}
				break
			}
		}
		switch {
		case option == "-o":
			c.output = place(value)
		case option == "-D", option == "-U", option == "-l", option == "-include":
			c.Flags = append(c.Flags, option+value)
		case option == "-I", option == "-L", strings.HasPrefix(option, "-i"):
			c.Flags = append(c.Flags, option+place(value))
		case arg == "-c", arg == "-E", arg == "-S", arg == "-M", arg == "-MM":
			c.links = false
		case strings.HasPrefix(arg, "-std="), slices.Contains([]string{"-ansi", "-pthread", "-fopenmp", "-fcommon", "-fpermissive"}, arg):
			c.Flags = append(c.Flags, arg)
		case strings.HasPrefix(arg, "-"):
		case hasExtension(path.Base(arg), nativeSources):
			c.Sources = append(c.Sources, place(arg))
		default:
			c.objects = append(c.objects, place(arg))
			c.hasArchive = c.hasArchive || path.Ext(arg) == ".a"
		}
	}
	return c
}

// traceCalls follows the call that linked a program back to its sources. It gives none if an object's is unknown.
func traceCalls(log []byte, src, program string) (found traced) {
	var link call
	objects := map[string]call{}
	for record := range strings.SplitSeq(string(log), "\x00\n\x00") {
		words := strings.Split(record, "\x00")
		c := readCall(words[0], words[1:], src)
		switch {
		case c.links && len(c.Sources)+len(c.objects) > 0:
			if path.Base(link.output) != program || path.Base(c.output) == program {
				link = c
			}
		case c.output != "":
			objects[c.output] = c
		default:
			for _, source := range c.Sources {
				object := readCall(words[0], []string{stem(source) + ".o"}, src).objects
				for _, name := range object {
					objects[name] = call{traced: traced{Sources: []string{source}, Flags: c.Flags}}
				}
			}
		}
	}
	found = link.traced
	for _, name := range link.objects {
		object, known := objects[name]
		if !known && path.Ext(name) != ".a" {
			return traced{}
		}
		found.Sources, found.Flags = append(found.Sources, object.Sources...), append(found.Flags, object.Flags...)
	}
	if link.hasArchive || slices.ContainsFunc(link.Flags, func(flag string) bool { return strings.HasPrefix(flag, "-L") }) {
		// Which objects went into a library is not seen, so the choice of sources falls to us.
		found.Sources = nil
		for _, name := range slices.Sorted(maps.Keys(objects)) {
			found.Flags = append(found.Flags, objects[name].Flags...)
		}
	}
	return found
}
