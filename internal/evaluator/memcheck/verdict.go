package memcheck

import (
	"cmp"
	"slices"

	"github.com/scoreline/scoreline/internal/labevent"
)

// gravity lists the kinds of fault, the one to tell first at the top.
var gravity = map[string]int{
	labevent.Lost: 1, labevent.IndirectlyLost: 2, labevent.PossiblyLost: 3, labevent.Reachable: 4, labevent.OpenDescriptor: 5,
}

// Verdict gives the verdict on a run's faults, and one line that says why. A
// memory error outranks a leak, and a leak an open descriptor.
func Verdict(faults []labevent.Fault) (verdict, reason string) {
	if len(faults) == 0 {
		return labevent.Pass, ""
	}
	worst := slices.MinFunc(faults, func(a, b labevent.Fault) int { return cmp.Compare(gravity[a.Kind], gravity[b.Kind]) })
	switch {
	case gravity[worst.Kind] == 0:
		verdict = labevent.MemoryError
	case worst.Kind == labevent.OpenDescriptor:
		verdict = labevent.FDLeak
	default:
		verdict = labevent.Leak
	}
	return verdict, describe(worst)
}

func describe(fault labevent.Fault) string {
	text, at := fault.Message, cmp.Or(fault.At, fault.AllocatedAt)
	if at.File != "" {
		text = at.String() + ": " + text
	}
	if from := fault.AllocatedAt; from.File != "" && from != at {
		text += " (the memory comes from " + from.String() + ")"
	}
	return text
}
