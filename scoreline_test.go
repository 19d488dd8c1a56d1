package scoreline_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/scoreline/scoreline"
)

func TestCloseEndsCallsThatAreUnderWay(t *testing.T) {
	const callers = 6
	var messages strings.Builder // which is not safe for concurrent use
	options := scoreline.Options{Data: t.TempDir(), Messages: &messages}
	pipeline := must(scoreline.Start(t.Context(), options))
	request := func(caller, round int) scoreline.Request {
		return scoreline.Request{Contest: fmt.Sprint("c", caller%2), Input: scoreline.Predictions{
			Labels: "examples/predictions/labels.csv", Files: []string{"examples/predictions/weak.txt"}, Entrant: fmt.Sprint(caller, "-", round),
		}}
	}
	var calling, scored sync.WaitGroup
	scored.Add(callers)
	for caller := range callers {
		calling.Go(func() {
			once := sync.OnceFunc(scored.Done)
			defer once()
			var err error
			for round := 0; err == nil; round++ {
				r := request(caller, round)
				if _, err = pipeline.Score(t.Context(), r); err == nil {
					once()
					_, err = pipeline.Sheets(t.Context(), scoreline.Query{Contest: r.Contest}, "")
				}
			}
			if !strings.Contains(err.Error(), "the pipeline is closed") {
				t.Error(err)
			}
		})
	}
	scored.Wait()
	for range 2 {
		calling.Go(func() {
			if err := pipeline.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	calling.Wait()

	again := must(scoreline.Start(t.Context(), options))
	defer again.Close()
	if entries := must(again.Score(t.Context(), request(0, 0))).Entries; len(entries) < callers/2 {
		t.Errorf("entries were lost: %v", entries)
	}
}
