package grade

import (
	"fmt"
	"testing"

	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/schemas"
)

func TestAJobAndItsWithdrawalAreKeyedByItsBuild(t *testing.T) {
	g := newGrader(t)
	for _, handIn := range [][2]string{{"ann", "1"}, {"ann", "2"}, {"bob", "1"}} {
		program := points("t", handIn[0], handIn[1])
		program.Kind = "program"
		g.grade(program)
		g.restart()
	}
	keys, records := map[string]bool{}, map[string]bool{}
	for _, record := range logtest.ReadAll(t, g.log, schemas.TopicJobs) {
		job, err := schemas.DecodeJob(record.Value)
		want.NoError(t, err)
		keys[job.Key], records[fmt.Sprint(record.Key, "/", job.Entrant, "/", job.Withdrawn)] = true, true
	}
	want.Equal(t, fmt.Sprint(records), "map[of 1//true:true of 1/ann/false:true of 1/bob/false:true of 2/ann/false:true]")
	want.Equal(t, len(keys), 2) // who asks is not in a key
}
