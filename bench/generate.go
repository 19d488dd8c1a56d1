package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/scoreline/scoreline/bench/auditgen"
)

func generateCommand(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("generate", flag.ExitOnError)
	seed := flags.Uint64("seed", 1, "the same seed gives the same bytes")
	scale := flags.Float64("scale", 1, "size as a multiple of the AIxCC final")
	if err := parseArgs(flags, args, "DIR"); err != nil {
		return err
	}
	r, err := writeRound(ctx, flags.Arg(0), *seed, *scale)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Wrote %d events. To score them:\n  scoreline score audit %s --verdicts %s\n",
		r.events, r.log, r.verdicts)
	return nil
}

// round is a generated round on disk.
type round struct {
	log, verdicts string
	events        int
}

func writeRound(ctx context.Context, dir string, seed uint64, scale float64) (r round, err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return r, err
	}
	r = round{log: filepath.Join(dir, "audit.jsonl"), verdicts: filepath.Join(dir, "verdicts.csv")}
	log, err := os.Create(r.log)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	verdicts, err := os.Create(r.verdicts)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, verdicts.Close()) }()

	r.events, err = auditgen.Write(writerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return log.Write(p)
	}), verdicts, seed, scale)
	return r, err
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
