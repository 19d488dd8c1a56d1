// Package darts is a tiny track for tests. Entrants hand in a number, and score by how near it is to a hidden target.
package darts

import (
	"context"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scoreline/scoreline/internal/cli/console"
	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
)

const (
	name       = "darts"
	kindTarget = "target"
	kindThrow  = "throw"
)

// New returns the track.
func New() track.Track {
	return track.Track{
		Spec: grading.Spec{
			Name:          name,
			Independent:   true,
			EntrantAction: func(fact schemas.Fact) bool { return fact.Kind == kindThrow },
			NewContest:    func() grading.Contest { return &contest{throws: map[string]grading.History[throw]{}} },
		},
		Evaluators: []evaluator.Evaluator{evaluator.Handle(name, measure)},
		Commands:   commands,
		Presenter:  live.Presenter{Charts: charts},
		Uploads:    upload.Taker{Take: take, Fields: []upload.Field{{Name: "hand", Usage: "the `left|right` hand", Choices: []string{"left", "right"}}}},
	}
}

func charts(tasks []schemas.TaskResults, _ bool) any {
	var c struct {
		Throws int `json:"throws"`
	}
	for range schemas.Submissions(tasks) {
		c.Throws++
	}
	return c
}

func commands(con *console.Console) []*cobra.Command {
	var in Input
	cmd := &cobra.Command{Use: "darts TARGET", Short: "Score throws at a number", Args: console.Operands}
	scorer := con.NewScorer(cmd, &in.Common, name)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if in.Target, err = strconv.Atoi(args[0]); err != nil {
			return publish.Usagef("TARGET must be a whole number")
		}
		return scorer.Run(cmd.Context(), &in)
	}
	return []*cobra.Command{cmd}
}

// Input is a target, and any throws at it by entrant.
type Input struct {
	host.Common
	Target int
	Throws map[string]string
}

// Read implements host.Input.
func (in Input) Read(_ context.Context, h host.Host) (*host.Batch, error) {
	batch, err := h.NewBatch(name, in.Common, nil)
	if err != nil {
		return nil, err
	}
	batch.Publisher = func(ctx context.Context, topics *deployment.Topics, contest *publish.Contest) error {
		for entrant, text := range in.Throws {
			if _, err := handIn(ctx, upload.Target{Contest: contest, Blobs: topics.Blobs}, entrant, "", []byte(text)); err != nil {
				return err
			}
		}
		return contest.Put(ctx, schemas.Fact{Kind: kindTarget, Task: task, Slot: kindTarget}, in.Target)
	}
	return batch.Named(name)
}

func take(ctx context.Context, to upload.Target, s upload.Submission) (upload.Receipt, error) {
	receipt, err := to.Receipt(s, kindTarget)
	if err != nil {
		return receipt, err
	}
	content, err := os.ReadFile(s.Path)
	if err != nil {
		return receipt, err
	}
	receipt.Submission, err = handIn(ctx, to, s.Entrant, s.Fields["hand"], content)
	return receipt, err
}

func handIn(ctx context.Context, to upload.Target, entrant, hand string, content []byte) (id string, err error) {
	blob, err := to.Blobs.PutBytes(ctx, content)
	if err != nil {
		return "", err
	}
	slot := kindThrow + "/" + entrant
	err = to.Contest.Put(ctx, schemas.Fact{Kind: kindThrow, Task: task, Entrant: entrant, Slot: slot}, throw{Blob: blob, Hand: hand})
	fact, _ := to.Contest.Current(slot)
	return strconv.Itoa(fact.Seq), err
}

// measure gives 100 points, less the distance.
func measure(ctx context.Context, work *evaluator.Work, j job) (evaluator.Outcome, error) {
	content, err := work.Blobs.Bytes(ctx, j.Blob)
	if err != nil {
		return evaluator.Outcome{}, err
	}
	points := 0.0
	if number, err := strconv.Atoi(strings.TrimSpace(string(content))); err == nil {
		points = max(0, 100-math.Abs(float64(number-j.Target)))
	}
	return evaluator.Outcome{Passed: points > 0, Data: points}, nil
}
