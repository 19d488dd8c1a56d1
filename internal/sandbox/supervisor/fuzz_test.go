package supervisor

import (
	"reflect"
	"testing"
	"time"
)

func FuzzMessagesAreWholeOrRefused(f *testing.F) {
	var report codec
	(&Report{Starved: true, Outcomes: []Outcome{{Status: 9, Over: OverMemory, CPU: time.Second, PeakBytes: 1 << 31}, {}}}).fields(&report)
	f.Add(report.data)
	plan := Plan{UID: 60800, Wall: time.Minute, Confined: true, Commands: []Command{{Args: []string{"sh", "-c", ""}, Env: []string{"A=b"}, Dir: "/work"}}}
	f.Add(plan.Encode()[len(Number(0)):])
	f.Add([]byte("\x00false\x00-1\x00"))             // a count below zero
	f.Add([]byte("\x00false\x0099999999999999\x00")) // one that no memory could hold
	f.Fuzz(func(t *testing.T, data []byte) {
		checkMessage(t, data, (*Report).fields)
		checkMessage(t, data, (*Plan).fields)
	})
}

func checkMessage[T any](t *testing.T, data []byte, fields func(*T, *codec)) {
	t.Helper()
	decode := func(data []byte) (message T, whole bool) {
		c := codec{data: data, reading: true}
		fields(&message, &c)
		return message, !c.broken
	}
	message, whole := decode(data)
	if !whole {
		return
	}
	var written codec
	fields(&message, &written)
	if again, whole := decode(written.data); !whole || !reflect.DeepEqual(again, message) {
		t.Errorf("%+v comes back as %+v", message, again)
	}
	if _, whole := decode(written.data[:len(written.data)-1]); whole {
		t.Errorf("%+v is whole without its last byte", message)
	}
}
