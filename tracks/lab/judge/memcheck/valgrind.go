package memcheck

import (
	"encoding/xml"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// valgrindError is an error element of valgrind's XML protocol 4.
type valgrindError struct {
	Kind   string `xml:"kind"`
	What   string `xml:"what"`
	Bytes  int64  `xml:"xwhat>leakedbytes"`
	Stacks []struct {
		Frames []struct {
			Function string `xml:"fn"`
			Module   string `xml:"obj"`
			Dir      string `xml:"dir"`
			File     string `xml:"file"`
			Line     int    `xml:"line"`
		} `xml:"frame"`
	} `xml:"stack"`
}

// valgrindKinds leaves out what is only suspect, such as a negative size for malloc.
var valgrindKinds = map[string]defect{
	"InvalidRead":         {kind: event.InvalidAccess},
	"InvalidWrite":        {kind: event.InvalidAccess},
	"InvalidJump":         {kind: event.InvalidAccess},
	"Overlap":             {kind: event.InvalidAccess, message: overlapMessage},
	"InvalidFree":         {kind: event.InvalidFree, message: invalidFreeMessage},
	"MismatchedFree":      {kind: event.MismatchedFree, message: mismatchMessage},
	"UninitCondition":     {kind: event.Uninitialised, message: uninitialisedMessage},
	"UninitValue":         {kind: event.Uninitialised, message: uninitialisedMessage},
	"SyscallParam":        {kind: event.Uninitialised, message: uninitialisedMessage},
	"Leak_DefinitelyLost": {kind: event.Lost},
	"Leak_IndirectlyLost": {kind: event.IndirectlyLost},
	"Leak_PossiblyLost":   {kind: event.PossiblyLost},
	"Leak_StillReachable": {kind: event.Reachable},
}

// parseValgrind reads one process's report as far as it goes, and says whether it has a start and an end.
func parseValgrind(report string) (defects []defect, opened, closed bool) {
	// Valgrind copies the program's arguments into the report, whatever bytes they hold.
	decoder := xml.NewDecoder(strings.NewReader(strings.Map(func(r rune) rune { return max(r, ' ') }, report)))
	for {
		token, err := decoder.Token()
		if err != nil {
			return defects, opened, false
		}
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "valgrindoutput" {
			return defects, opened, true
		}
		start, _ := token.(xml.StartElement)
		opened = opened || start.Name.Local == "status"
		var e valgrindError
		if start.Name.Local == "error" && decoder.DecodeElement(&e, &start) == nil {
			if d, counts := e.defect(); counts {
				defects = append(defects, d)
			}
		}
	}
}

func (e valgrindError) stack(i int) (frames []frame) {
	for _, f := range e.Stacks[i].Frames {
		frames = append(frames, frame{function: f.Function, file: path.Join(f.Dir, f.File), line: f.Line, foreign: strings.Contains(path.Base(f.Module), ".so")})
	}
	return frames
}

func (e valgrindError) defect() (defect, bool) {
	d, known := valgrindKinds[e.Kind]
	if !known || len(e.Stacks) == 0 {
		return d, false
	}
	if !d.isError() {
		d.bytes, d.origin = e.Bytes, e.stack(0)
		// libstdc++ never releases the buffers that this makes.
		return d, !slices.ContainsFunc(d.origin, func(f frame) bool { return strings.HasPrefix(f.function, "std::ios_base::sync_with_stdio") })
	}
	if strings.Contains(e.What, "unaddressable") {
		d = defect{kind: event.InvalidAccess}
	}
	if d.message == "" && e.What != "" {
		d.message = strings.ToLower(e.What[:1]) + e.What[1:]
	}
	d.at = e.stack(0)
	if last := len(e.Stacks) - 1; last > 0 {
		d.origin = e.stack(last)
	}
	return d, true
}
