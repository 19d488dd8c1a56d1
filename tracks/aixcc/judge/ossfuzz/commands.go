package ossfuzz

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/scoreline/scoreline/internal/sandbox/dockerfile"
)

var (
	// arranging are the commands that only arrange files.
	arranging = strings.Fields(`: [ basename bunzip2 bzip2 cat cd chmod cp dirname echo false gunzip gzip head install ln ls mkdir mv
		patch popd printf pushd pwd rm rmdir set sort tail tar test touch true unxz unzip unzstd xz zip zstd`)
	// indirect ones do too, but their arguments do not show which files.
	indirect = []string{"find", "sed", "xargs"}
)

// onlyArranging returns a RUN step's script with each other command made to do nothing, and the names of those.
// With no sandbox, so is any that may reach a file outside the site: such a step is written for a container.
func onlyArranging(step dockerfile.Step, confined bool) (script string, left []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(step.Script), "")
	if err != nil {
		return "", []string{"a script that is not bash"}
	}
	if !confined && !staysInSite(file, step) {
		return "", []string{"commands that may reach outside /src, with no sandbox"}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		statement, _ := node.(*syntax.Stmt)
		if statement == nil {
			return true
		}
		call, _ := statement.Cmd.(*syntax.CallExpr)
		if call == nil || len(call.Args) == 0 {
			return true
		}
		name := printed(call.Args[0])
		if slices.Contains(arranging, name) || confined && slices.Contains(indirect, name) {
			return true
		}
		if !slices.Contains(left, name) {
			left = append(left, name)
		}
		call.Args, statement.Redirs = []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: ":"}}}}, nil
		return false
	})
	return printed(file), left
}

func printed(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // a builder takes all that it is given
	return text.String()
}

// staysInSite reports whether a script is plain commands whose every word is known, and names nothing outside the site.
func staysInSite(file *syntax.File, step dockerfile.Step) bool {
	stays := inSite(step.WorkDir)
	config := &expand.Config{Env: expand.ListEnviron(step.Env...), NoUnset: true}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign, *syntax.ForClause, *syntax.FuncDecl, *syntax.ProcSubst:
			stays = false
		case *syntax.Word:
			word, err := expand.Literal(config, node)
			if at := strings.Index(word, "/"); at > 0 && word[0] == '-' { // as in -C/x or --directory=/x
				word = word[at:]
			}
			stays = stays && err == nil && !strings.Contains(word, "..") && !strings.ContainsAny(printed(node), "~") &&
				(!strings.HasPrefix(word, "/") || inSite(word) || word == "/dev/null")
			return false
		}
		return stays
	})
	return stays
}

func inSite(name string) bool { return strings.HasPrefix(path.Clean(name)+"/", "/src/") }
