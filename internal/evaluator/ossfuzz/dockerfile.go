package ossfuzz

import (
	"os"
	"path"
	"regexp"
	"strings"
)

// recipe is the part of a project's Dockerfile that can be followed without a
// network or an image. Paths are those inside the sandbox.
type recipe struct {
	workDir string
	env     []string
	copies  []copying
}

// copying copies the files that match from. A relative from is in the project's folder.
type copying struct {
	from, to string
	// into means that to is a folder, whether or not it exists.
	into bool
}

var (
	commentLine  = regexp.MustCompile(`(?m)^[ \t]*#.*\n?`)
	continuation = regexp.MustCompile(`\\[ \t]*\r?\n`)
	word         = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	quotes       = strings.NewReplacer(`"`, "", "'", "")
)

// maxWordBytes bounds a word once its variables are expanded.
const maxWordBytes = 64 << 10

func readDockerfile(text string) recipe {
	r := recipe{workDir: "/src"}
	variables := map[string]string{"SRC": "/src", "OUT": "/out", "WORK": "/work"}
	for line := range strings.Lines(continuation.ReplaceAllString(commentLine.ReplaceAllString(text, ""), " ")) {
		words := word.FindAllString(line, -1)
		if len(words) < 2 {
			continue
		}
		for i := range words {
			words[i] = os.Expand(quotes.Replace(words[i]), func(name string) string {
				if value, known := variables[name]; known {
					return value
				}
				return "$" + name
			})
			words[i] = words[i][:min(len(words[i]), maxWordBytes)]
		}
		switch args := words[1:]; strings.ToUpper(words[0]) {
		case "WORKDIR":
			r.workDir = r.resolve(args[0])
		case "ENV":
			r.setVariables(args, variables)
		case "COPY", "ADD":
			r.addCopies(args, path.Clean)
		case "RUN":
			for command := range strings.SplitSeq(strings.Join(args, " "), "&&") {
				if args := strings.Fields(command); len(args) > 2 && args[0] == "cp" {
					r.addCopies(args[1:], r.resolve)
				}
			}
		}
	}
	return r
}

func (r *recipe) resolve(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(r.workDir, name)
}

func (r *recipe) setVariables(args []string, variables map[string]string) {
	if !strings.Contains(args[0], "=") {
		args = []string{args[0] + "=" + strings.Join(args[1:], " ")}
	}
	for _, arg := range args {
		// A value that builds on the image's own variables cannot be known.
		if name, value, ok := strings.Cut(arg, "="); ok && !strings.Contains(value, "$") {
			variables[name], r.env = value, append(r.env, arg)
		}
	}
}

func (r *recipe) addCopies(args []string, source func(string) string) {
	to := args[len(args)-1]
	for _, from := range args[:len(args)-1] {
		if !strings.HasPrefix(from, "-") {
			r.copies = append(r.copies, copying{source(from), r.resolve(to), strings.HasSuffix(to, "/")})
		}
	}
}
