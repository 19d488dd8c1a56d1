package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/scoreline/scoreline/internal/embedded"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/scratch"
)

// Main is the whole program. It never returns.
func Main() {
	sandbox.Main()
	embedded.Main()
	scratch.SweepSystem()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
