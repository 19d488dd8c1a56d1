package upload_test

import (
	"context"
	"errors"
	"testing"

	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
)

func wantRefusal(t *testing.T, err error, phrase string) {
	t.Helper()
	if want.Error(t, err, phrase); !errors.As(err, new(publish.RefusedError)) {
		t.Errorf("%v is not put down to the submitter", err)
	}
}

func TestAFieldHasOneSpelling(t *testing.T) {
	toggle, choice := upload.Field{Switch: true}, upload.Field{Choices: []string{"dev", "test"}}
	for _, c := range []struct {
		field        upload.Field
		given, value string
	}{{toggle, " Yes", "true"}, {toggle, "0", ""}, {choice, "TEST ", "test"}, {choice, " ", ""}, {upload.Field{}, "My Team", "My Team"}} {
		value, err := c.field.Parse(c.given)
		want.NoError(t, err)
		want.Equal(t, value, c.value)
	}
	_, err := toggle.Parse("perhaps")
	want.Error(t, err, "choose true or false")
	_, err = choice.Parse("train")
	want.Error(t, err, "choose from dev, test")
}

func TestPickTaskPrefersTheExactName(t *testing.T) {
	tasks := []string{"Sort", "ping", "sort"}
	for wanted, task := range map[string]string{"sort": "sort", "Sort": "Sort", "PING": "ping"} {
		picked, err := upload.PickTask("cup", tasks, wanted)
		want.NoError(t, err)
		want.Equal(t, picked, task)
	}
	for wanted, refusal := range map[string]string{"": "name a task of cup", "pong": `no task "pong"; it has: Sort, ping, sort`} {
		_, err := upload.PickTask("cup", tasks, wanted)
		wantRefusal(t, err, refusal)
	}
}

func TestARepeatPublishesNothingButRetriesErroredJobs(t *testing.T) {
	log := stagetest.NewLog(t)
	task := gradingtest.Version("task", "task/a", 1, 0)
	task.Task = "a"
	stagetest.Append(t, log, schemas.TopicSubmissions, task)
	taker := upload.Taker{Take: func(ctx context.Context, to upload.Target, s upload.Submission) (upload.Receipt, error) {
		receipt, err := to.Receipt(s, "task")
		if err != nil {
			return receipt, err
		}
		return receipt, to.Contest.Publish(ctx, gradingtest.Points(receipt.Task, receipt.Entrant, 1))
	}}
	receive := func(taker upload.Taker, entrant string) (upload.Receipt, error) {
		contest, err := publish.Open(t.Context(), log, gradingtest.Registry(), gradingtest.Contest, "")
		want.NoError(t, err)
		return taker.Receive(t.Context(), upload.Target{Log: log, Contest: contest}, upload.Submission{Entrant: entrant})
	}
	kindsAfterHandingIn := func() (kinds []string) {
		receipt, err := receive(taker, "ada")
		want.NoError(t, err)
		want.Equal(t, receipt, upload.Receipt{Contest: gradingtest.Contest, Task: "a", Entrant: "ada"})
		for _, fact := range stagetest.Events(t, log, schemas.TopicSubmissions, schemas.DecodeFact) {
			kinds = append(kinds, fact.Kind)
		}
		return kinds
	}
	_, err := receive(taker, "a\nda")
	wantRefusal(t, err, "control character")
	_, err = receive(upload.Taker{}, "ada")
	wantRefusal(t, err, "takes no submissions")
	want.Equal(t, kindsAfterHandingIn(), []string{"task", "points"})
	want.Equal(t, kindsAfterHandingIn(), []string{"task", "points"})

	errored := gradingtest.Version(schemas.KindAnswer, "", 2, schemas.Answer{Key: "job", Status: schemas.Errored})
	errored.Task = "a"
	stagetest.Append(t, log, schemas.TopicFacts, errored)
	want.Equal(t, kindsAfterHandingIn(), []string{"task", "points", schemas.KindRedo})
	want.Equal(t, kindsAfterHandingIn(), []string{"task", "points", schemas.KindRedo})
}
