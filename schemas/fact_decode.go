package schemas

import (
	"bytes"

	"github.com/scoreline/scoreline/internal/format/quickjson"
)

// DecodeFact reads a record of the submissions or facts topic.
func DecodeFact(data []byte) (Fact, error) {
	if f, ok := decodePlainFact(data); ok {
		return f, nil
	}
	return decodeAnyFact(data)
}

func decodeAnyFact(data []byte) (Fact, error) {
	var f Fact
	err := decodeWith(quickjson.Unmarshal, data, &f, &f.V)
	return f, err
}

// decodePlainFact reads most of what Marshal writes, and declines the rest.
func decodePlainFact(record []byte) (f Fact, ok bool) {
	// Data comes last, so one copy of what is before it holds all the strings.
	head := string(record[:max(0, bytes.Index(record, []byte(`"data":`)))])
	object := quickjson.ReadObject(record)
	text := func() string {
		length := len(object.Text())
		end := object.Offset() - 1
		if length == 0 || end > len(head) {
			object.Decline()
			return ""
		}
		return head[end-length : end]
	}
	for name, more := object.Next(); more; name, more = object.Next() {
		switch string(name) {
		case "v":
			f.V = int(object.Int())
		case "id":
			f.ID = text()
		case "contest":
			f.Contest = text()
		case "track":
			f.Track = text()
		case "kind":
			f.Kind = text()
		case "task":
			f.Task = text()
		case "entrant":
			f.Entrant = text()
		case "time":
			f.Time = object.Int()
		case "slot":
			f.Slot = text()
		case "seq":
			f.Seq = int(object.Int())
		case "source":
			f.Source = text()
		case "received":
			f.Received = object.Int()
		case "data":
			f.Data = bytes.Clone(object.Canonical())
		default:
			object.Decline()
		}
	}
	return f, object.Plain() && f.V == FormatVersion
}
