package route

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

const (
	actionsKey = "actions"
	// recordTime is how long an action's note may take to store.
	recordTime = 30 * time.Second
)

// Action is one thing that an organiser did through the API. It is a record of the requests topic.
type Action struct {
	V int `json:"v"`
	// Time is in Unix milliseconds.
	Time int64  `json:"time"`
	By   string `json:"by"`
	// Contest is empty for what concerns them all.
	Contest string `json:"contest,omitzero"`
	What    string `json:"what"`
}

// Record notes what the caller has done, even if they have hung up since.
func (c *Call) Record(contest, format string, args ...any) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Ctx), recordTime)
	defer cancel()
	action := Action{V: schemas.FormatVersion, Time: time.Now().UnixMilli(), By: c.Caller.Signature(c.Caller.Note), Contest: contest, What: fmt.Sprintf(format, args...)}
	record, err := stream.Event(schemas.TopicRequests, actionsKey, "", action)
	if err == nil {
		err = c.env.Pipeline.Log.Append(ctx, []stream.Record{record})
	}
	if err != nil {
		return fmt.Errorf("this could not be put on the record, though it may have taken effect: %w", err)
	}
	return nil
}

// Actions returns the record of a contest, or with "" all of it, newest first.
func (e *Env) Actions(ctx context.Context, contest string) ([]Action, error) {
	actions := []Action{}
	err := e.Pipeline.Log.Scan(ctx, schemas.TopicRequests, actionsKey, func(record stream.Record) error {
		var action Action
		// The dedup stage makes a dead letter of junk.
		if schemas.DecodeNote(record.Value, &action) == nil && (contest == "" || action.Contest == contest) {
			actions = append(actions, action)
		}
		return nil
	})
	slices.Reverse(actions)
	return actions, err
}
