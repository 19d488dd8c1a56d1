// Command bench generates Scoreline's benchmark inputs and measures the built
// binary on them. Reports go to standard output, progress to standard error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/scoreline/scoreline/internal/chdb"
)

const usage = `Usage: go run ./bench COMMAND [-h]

  generate   write an AIxCC round and its verdicts to a folder
  audit      measure scoring and querying AIxCC rounds
  correct    measure a backfill and an override of a round
  throughput measure the whole pipeline on Kafka, beside Kafka Streams and a plain copy
  workers    measure evaluation by two processes and by one
  fair       measure the wait of a small entry while another contest floods the queue
  history    measure queries and scoring in a data folder with a long past
  handin     measure one more hand-in, on a small board and on a large one
  patches    measure the local evaluator on patches and PoVs
  rebuild    measure incremental builds of patches to libpng
  swebench   measure what a patch for a SWE-bench instance costs
  lab        measure the grading of a class against valgrind
  unit       measure the grading of a class against plain pytest
  live       measure the time from an audit line to a viewer of the leaderboard
  pages      measure the bytes that each page of the dashboard needs
  similar    measure the search for copied lab submissions
  predictions  measure the scoring of a million predictions
`

var commands = map[string]func(ctx context.Context, args []string) error{
	"generate":    generateCommand,
	"audit":       auditCommand,
	"correct":     correctCommand,
	"throughput":  throughputCommand,
	"copy":        copyCommand,
	"workers":     workersCommand,
	"fair":        fairCommand,
	"history":     historyCommand,
	"handin":      handInCommand,
	"patches":     patchesCommand,
	"rebuild":     rebuildCommand,
	"swebench":    swebenchCommand,
	"lab":         labCommand,
	"unit":        unitCommand,
	"live":        liveCommand,
	"pages":       pagesCommand,
	"similar":     similarCommand,
	"predictions": predictionsCommand,
}

// errUsage means that the arguments were wrong and the usage has been printed.
var errUsage = errors.New("wrong usage")

func main() {
	chdb.Main()
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := commands[os.Args[1]](ctx, os.Args[2:])
	stop()
	switch {
	case errors.Is(err, errUsage):
		os.Exit(2)
	case err != nil:
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// parseArgs parses a command's flags and insists on the named operands after them.
func parseArgs(flags *flag.FlagSet, args []string, operands ...string) error {
	flags.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run ./bench %s [flags] %s\n", flags.Name(), strings.Join(operands, " "))
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return errUsage
	}
	if flags.NArg() != len(operands) {
		flags.Usage()
		return errUsage
	}
	return nil
}
