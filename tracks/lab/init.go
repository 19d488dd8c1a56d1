package lab

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/scaffold"
)

// languageNames are other words for the languages.
var languageNames = map[string]string{"cpp": "c++", "py": "python", "python3": "python", "js": "javascript", "node": "javascript", "golang": "go"}

func initCommand(con *console.Console) *cobra.Command {
	languages := scaffold.Languages()
	cmd := &cobra.Command{
		Use:     "lab DIR",
		Short:   "Write a working lab with a reference solution",
		Example: "  scoreline init lab lab1 --language python",
		Args:    cobra.ExactArgs(1),
	}
	given := cmd.Flags().String("language", "", "write it in `"+strings.Join(languages, "|")+"`")
	cmd.RunE = func(_ *cobra.Command, dirs []string) error {
		language := strings.ToLower(*given)
		if name, known := languageNames[language]; known {
			language = name
		}
		if !slices.Contains(languages, language) {
			return publish.Usagef("--language must be one of %s", strings.Join(languages, ", "))
		}
		if err := scaffold.Write(dirs[0], language); err != nil {
			return err
		}
		dir := shellquote.Join(dirs[0])
		con.Tell("Wrote a lab to %s. Put your own exercise in its policy.yml and solution/, delete its expected_outputs/, and run", dir)
		con.Tell("  scoreline check %s --record", dir)
		con.Tell("  scoreline score lab %s SUBMISSIONS", dir)
		return nil
	}
	parent := console.Parent("init", "Start a new task from a working example", cmd)
	parent.GroupID = console.GroupScore
	return parent
}
