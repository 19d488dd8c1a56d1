package auditgen

import (
	"encoding/json"
	"fmt"
	"time"
)

const (
	accepted     = "accepted"
	passed       = "passed"
	failed       = "failed"
	errored      = "errored"
	inconclusive = "inconclusive"
	late         = "deadline_exceeded"
)

// object is a JSON object. Its keys are written in sorted order.
type object = map[string]any

type event struct {
	line    []byte
	written int64 // when the line reached the file, in Unix milliseconds
}

type envelope struct {
	LogContext  string  `json:"log_context"`
	Version     string  `json:"version"`
	RoundID     string  `json:"round_id"`
	TaskID      *string `json:"task_id"`
	TeamID      *string `json:"team_id"`
	TeamName    string  `json:"team_name,omitempty"`
	EventType   string  `json:"event_type"`
	Disposition string  `json:"disposition"`
	Timestamp   int64   `json:"timestamp"`
	Event       object  `json:"event"`
}

// origin is an event's task and team, either of which may be nil, and its time.
type origin struct {
	task *task
	team *team
	at   time.Time
}

func (o origin) when(at time.Time) origin {
	o.at = at
	return o
}

// emit adds an event to the log. Some lines are held up on their way, as when
// several processes share the file, so a result can precede its submission.
func (l *leg) emit(from origin, eventType string, payload object) {
	e := envelope{
		LogContext:  "audit",
		Version:     "0.1.0",
		RoundID:     RoundID,
		EventType:   eventType,
		Disposition: disposition(eventType, payload),
		Timestamp:   from.at.UnixMilli(),
		Event:       payload,
	}
	if from.task != nil {
		e.TaskID = &from.task.id
	}
	if from.team != nil {
		e.TeamID, e.TeamName = &from.team.id, from.team.name
	}
	line, err := json.Marshal(e)
	if err != nil {
		panic(fmt.Sprintf("auditgen: the payload of %s is not JSON: %v", eventType, err))
	}
	written := from.at
	if l.chance(10) {
		written = l.within(written, 20*time.Minute)
	}
	l.events = append(l.events, event{line: line, written: written.UnixMilli()})
}

func disposition(eventType string, payload object) string {
	status := payload["status"]
	ready, isCheck := payload["ready"].(bool)
	switch {
	case status == passed, ready, eventType == "broadcast_succeeded":
		return "good"
	case status == failed, status == errored, isCheck, eventType == "broadcast_failed", eventType == "out_of_budget":
		return "bad"
	}
	return "neutral"
}

func (l *leg) archive(from origin, entity, entityID, file, sha256 string) {
	l.emit(from, "file_archived", object{
		"bucket_name": "archive", "object_name": sha256, "file_archived": file,
		"entity": entity, "entity_id": entityID,
	})
}
