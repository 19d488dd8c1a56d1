package event

import (
	"encoding"
	"slices"

	"github.com/scoreline/scoreline/internal/format/quickjson"
)

// plainEnvelope reads an ordinary line in one pass, and leaves its event in
// canonical form. It declines any line that needs the strict decoder.
func plainEnvelope(line []byte) (env envelope, ok bool) {
	object := quickjson.ReadObject(line)
	names := make([][]byte, 0, 16)
	for name, more := object.Next(); more; name, more = object.Next() {
		var err error
		switch string(name) {
		case "log_context":
			env.LogContext = object.Canonical()
		case "round_id":
			env.Round = string(object.Text())
		case "event_type":
			env.Type = string(object.Text())
		case "task_id":
			env.Task, err = ParseID(string(object.Text()))
		case "team_id":
			env.Team, err = ParseID(string(object.Text()))
		case "team_name":
			env.TeamName = string(object.Text())
		case "timestamp":
			millis := inMillis(float64(object.Int()))
			if env.Time = new(Millis(millis)); !inRange(millis) {
				object.Decline()
			}
		case "event":
			env.Event = object.Canonicalize()
		default:
			object.Canonical()
		}
		if err != nil || len(names) == cap(names) || has(names, name) {
			return env, false
		}
		names = append(names, name)
	}
	return env, object.Plain()
}

func has(names [][]byte, name []byte) bool {
	for _, other := range names {
		if string(other) == string(name) {
			return true
		}
	}
	return false
}

// decodeData reads what Event.Fact wrote. The result may share its bytes.
func decodeData(text []byte) (data factData, err error) {
	object := quickjson.ReadObject(text)
	for name, more := object.Next(); more; name, more = object.Next() {
		switch string(name) {
		case "event":
			data.Event = object.Canonical()
		case "round_id":
			data.Round = string(object.Text())
		case "team_name":
			data.TeamName = string(object.Text())
		default:
			object.Decline()
		}
	}
	if object.Plain() {
		return data, nil
	}
	var general factData
	err = quickjson.Unmarshal(text, &general)
	return general, err
}

// plainPayload fills the kinds of payload that come by the thousand, if it can.
// Where it declines, it has set only fields that the text names.
func plainPayload(text []byte, p payload) bool {
	switch p := p.(type) {
	case *Bundle:
		return fill(text, field{"bundle_id", &p.ID}, field{"pov_id", &p.PoV}, field{"patch_id", &p.Patch},
			field{"broadcast_sarif_id", &p.Broadcast}, field{"status", &p.Status})
	case *BundleDelete:
		return fill(text, field{"bundle_id", &p.ID})
	}
	return false
}

type field struct {
	name  string
	value encoding.TextUnmarshaler
}

func fill(text []byte, fields ...field) bool {
	object := quickjson.ReadObject(text)
	for name, more := object.Next(); more; name, more = object.Next() {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == string(name) })
		if i < 0 {
			object.Canonical()
		} else if fields[i].value.UnmarshalText(object.Text()) != nil {
			return false
		}
	}
	return object.Plain()
}
