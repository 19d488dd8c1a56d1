package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/chdb"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/track"
)

// Main is the whole program. It never returns.
func Main(tracks track.List) {
	sandbox.Main()
	chdb.Main()
	paceCollector()
	scratch.SweepSystem()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	os.Exit(run(ctx, tracks, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
