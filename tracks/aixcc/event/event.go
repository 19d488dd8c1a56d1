// Package event reads the lines of an AIxCC audit log, and defines the
// facts that they and supplied verdicts become.
package event

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/scoreline/scoreline/internal/format/quickjson"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Track names the track that audit events belong to.
const Track = "aixcc"

// kindPrefix keeps a log's event types, known or not, apart from our own kinds.
const kindPrefix = "audit."

// maxDepth bounds how deeply a line may nest. Real lines reach 7.
const maxDepth = 100

// Event is an audit line with its envelope normalised.
type Event struct {
	Round    string
	Type     string
	Task     string
	Team     string
	TeamName string
	Time     int64
	raw      jsontext.Value
	// Payload points to one of this package's payload types. It is nil for an
	// event type that cannot change a score, unknown ones included.
	Payload any
}

type envelope struct {
	LogContext jsontext.Value `json:"log_context"`
	Round      string         `json:"round_id"`
	Type       string         `json:"event_type"`
	Task       ID             `json:"task_id"`
	Team       ID             `json:"team_id"`
	TeamName   string         `json:"team_name"`
	Time       *Millis        `json:"timestamp"`
	Event      jsontext.Value `json:"event"`
}

// factData is what a fact keeps of a line besides its own fields. The version
// and disposition are dropped: one is constant and the other derived.
type factData struct {
	Event    stdjson.RawMessage `json:"event"`
	Round    string             `json:"round_id"`
	TeamName string             `json:"team_name,omitempty"`
}

var (
	lenient = jsontext.AllowInvalidUTF8(true)
	// alreadyRead spares a second search for repeated names.
	alreadyRead = json.JoinOptions(lenient, jsontext.AllowDuplicateNames(true))
)

// Parse reads and validates one line. It returns ErrForeign for another
// program's line. With any other error the event still has its Round, if that
// much could be read.
func Parse(line []byte) (Event, error) {
	if env, ok := plainEnvelope(line); ok {
		if event, err := env.event(); err == nil {
			return event, nil
		}
	}
	return parseStrictly(line)
}

// parseStrictly reads any line, and finds its first fault as it was written.
func parseStrictly(line []byte) (Event, error) {
	var env envelope
	if err := json.Unmarshal(line, &env, lenient); err != nil {
		return Event{Round: env.Round}, diagnose(line, err)
	}
	return env.event()
}

func (env *envelope) event() (Event, error) {
	if !isAudit(env.LogContext) {
		return Event{}, grading.ErrForeign
	}
	event := Event{
		Round: env.Round, Type: strings.ToLower(env.Type), Task: string(env.Task), Team: string(env.Team),
		TeamName: env.TeamName, raw: env.Event,
	}
	if env.Time != nil {
		event.Time = int64(*env.Time)
	}
	if len(event.raw) == 0 || event.raw.Kind() == 'n' {
		event.raw = jsontext.Value("{}")
	}
	err := cmp.Or(checkName("round_id", event.Round), checkName("event_type", kindOf(event.Type)),
		present("timestamp", env.Time != nil), checkDepth(event.raw, maxDepth))
	if err != nil {
		return event, err
	}
	if len(event.TeamName) > 4*schemas.MaxNameBytes {
		return event, fmt.Errorf("team_name is longer than %d bytes", 4*schemas.MaxNameBytes)
	}
	err = event.decodePayload()
	return event, err
}

func kindOf(eventType string) string {
	if eventType == "" {
		return ""
	}
	return kindPrefix + eventType
}

// With returns the event with a payload, which it validates as Parse would.
func (e Event) With(payload any) (_ Event, err error) {
	if e.raw, err = json.Marshal(payload, json.Deterministic(true)); err == nil {
		err = e.decodePayload()
	}
	return e, err
}

// Fact returns the event as an unsealed fact, without its contest.
func (e Event) Fact() (schemas.Fact, error) {
	data, err := quickjson.Marshal(&factData{Round: e.Round, TeamName: e.TeamName, Event: []byte(e.raw)}, len(e.raw)+len(e.Round)+len(e.TeamName)+48)
	return schemas.Fact{Track: Track, Kind: kindOf(e.Type), Task: e.Task, Entrant: e.Team, Time: e.Time, Data: data}, err
}

// IsTeamAction reports whether a fact is a team's submission, or its withdrawal of one.
func IsTeamAction(fact schemas.Fact) bool {
	switch p, _ := newPayload(strings.TrimPrefix(fact.Kind, kindPrefix)); p.(type) {
	case *PoV, *Patch, *Assessment, *Bundle, *BundleDelete:
		return true
	}
	return fact.Kind == KindEntries
}

// FromFact is the inverse of Event.Fact.
func FromFact(fact schemas.Fact) (Event, error) {
	eventType, ok := strings.CutPrefix(fact.Kind, kindPrefix)
	if !ok {
		return Event{}, fmt.Errorf("the %s track has no facts of kind %q", Track, fact.Kind)
	}
	data, err := decodeData(fact.Data)
	if err != nil {
		return Event{}, describe(err, "")
	}
	event := Event{
		Round: data.Round, Type: eventType, Task: fact.Task, Team: fact.Entrant,
		TeamName: data.TeamName, Time: fact.Time, raw: []byte(data.Event),
	}
	err = event.decodePayload()
	return event, err
}

// checkDepth allows a value so many levels. A whole line has one more than its event.
func checkDepth(value jsontext.Value, levels int) error {
	if bytes.Count(value, []byte("{"))+bytes.Count(value, []byte("[")) <= levels {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(value), lenient)
	for decoder.StackDepth() <= levels {
		if _, err := decoder.ReadToken(); err != nil {
			return nil //nolint:nilerr // the value ends, or breaks, within the limit
		}
	}
	return fmt.Errorf("event nests deeper than the limit of %d levels", maxDepth)
}
