package scoreline_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/scoreline/scoreline"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func Example() {
	ctx, data := context.Background(), must(os.MkdirTemp("", "scores"))
	defer os.RemoveAll(data)
	pipeline := must(scoreline.Start(ctx, scoreline.Options{Data: data}))
	defer pipeline.Close()

	standings := must(pipeline.Score(ctx, scoreline.Request{
		Input: scoreline.Predictions{
			Labels: "examples/predictions/labels.csv",
			Files:  []string{"examples/predictions/weak.txt", "examples/predictions/strong.txt"},
		},
		Progress: func(p scoreline.Progress) { fmt.Fprintf(os.Stderr, "%d jobs done, %d open\n", p.Done, p.Open) },
	}))
	for _, entry := range standings.Entries {
		fmt.Println(entry.Rank, entry.Entrant)
	}
	// Output:
	// 1 strong
	// 2 weak
}

// A second program, or `scoreline serve`, can run the stages.
func ExampleConnect() {
	ctx, data := context.Background(), must(os.MkdirTemp("", "scores"))
	defer os.RemoveAll(data)
	server := must(scoreline.Start(ctx, scoreline.Options{Data: data}))
	defer server.Close()

	pipeline := must(scoreline.Connect(ctx, scoreline.Options{Data: data}))
	defer pipeline.Close()
	must(pipeline.Score(ctx, scoreline.Request{Contest: "final", Input: scoreline.Audit{
		Logs:     []string{"testdata/aixcc/example-1/audit.jsonl"},
		Verdicts: "testdata/aixcc/example-1/verdicts.csv",
	}}))

	final := scoreline.Query{Contest: "final"}
	leader := must(pipeline.Standings(ctx, final)).Entries[0]
	for _, sheet := range must(pipeline.Sheets(ctx, final, leader.Entrant)) {
		for _, submission := range sheet.Submissions {
			fmt.Println(submission.Kind, submission.Verdict)
		}
	}
	// Output:
	// pov accurate
	// patch accurate
	// bundle accurate
}
