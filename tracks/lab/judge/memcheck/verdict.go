package memcheck

import (
	"cmp"
	"slices"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// gravity lists the kinds of fault, the one to tell first at the top.
var gravity = map[string]int{
	event.Lost: 1, event.IndirectlyLost: 2, event.PossiblyLost: 3, event.Reachable: 4, event.OpenDescriptor: 5,
}

// Verdict gives the verdict on a run's faults, and one line that says why. A
// memory error outranks a leak, and a leak an open descriptor.
func Verdict(faults []event.Fault) (verdict, reason string) {
	if len(faults) == 0 {
		return event.Pass, ""
	}
	worst := slices.MinFunc(faults, func(a, b event.Fault) int { return cmp.Compare(gravity[a.Kind], gravity[b.Kind]) })
	switch {
	case gravity[worst.Kind] == 0:
		verdict = event.MemoryError
	case worst.Kind == event.OpenDescriptor:
		verdict = event.FDLeak
	default:
		verdict = event.Leak
	}
	return verdict, describe(worst)
}

func describe(fault event.Fault) string {
	text, at := fault.Message, cmp.Or(fault.At, fault.AllocatedAt)
	if at.File != "" {
		text = at.String() + ": " + text
	}
	if from := fault.AllocatedAt; from.File != "" && from != at {
		text += " (the memory comes from " + from.String() + ")"
	}
	return text
}
