// Command embed grades a lab through the Go package.
//
//	go run ./examples/embed examples/lab/policy.yml examples/lab/submissions
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/scoreline/scoreline"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: embed POLICY SUBMISSIONS")
	}
	if err := grade(context.Background(), scoreline.Lab{Policy: os.Args[1], Submissions: os.Args[2]}); err != nil {
		log.Fatal(err)
	}
}

func grade(ctx context.Context, lab scoreline.Lab) error {
	pipeline, err := scoreline.Start(ctx, scoreline.Options{Messages: os.Stderr})
	if err != nil {
		return err
	}
	defer pipeline.Close()

	standings, err := pipeline.Score(ctx, scoreline.Request{
		Input:    lab,
		Progress: func(p scoreline.Progress) { fmt.Fprintf(os.Stderr, "%d jobs done, %d open\n", p.Done, p.Open) },
	})
	if err != nil {
		return err
	}
	for _, entry := range standings.Entries {
		fmt.Printf("%s: %g%%\n", entry.Entrant, *entry.Score)
	}
	return nil
}
