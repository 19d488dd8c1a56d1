package rules

import (
	"fmt"
	"strings"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// withApplied adds to a verdict what was repaired in the diff, and what was set aside.
func withApplied(s schemas.Submission, applied event.Applied) schemas.Submission {
	for _, repair := range applied.Repairs {
		s.Evidence = append(s.Evidence, "Repaired the diff: "+repair)
	}
	if len(applied.Repairs) > 0 && applied.Fault == nil {
		s.Details["repairs"] = strings.Join(applied.Repairs, "; ")
		s.Reason += "; the diff was repaired: " + applied.Repairs[0] + andMore(len(applied.Repairs)-1)
	}
	if len(applied.SetAside) == 0 {
		return s
	}
	var paths []string
	for _, aside := range applied.SetAside {
		paths = append(paths, aside.Path)
		s.Evidence = append(s.Evidence, fmt.Sprintf("Set aside %s: %s", aside.Path, aside.Why))
	}
	if applied.MoreAside > 0 {
		s.Evidence = append(s.Evidence, fmt.Sprintf("Set aside %d more", applied.MoreAside))
	}
	s.Details["set_aside"] = strings.Join(paths, "; ") + andMore(applied.MoreAside)
	if applied.Fault == nil || applied.Fault.Verdict == event.Empty {
		s.Reason += "; set aside " + paths[0] + andMore(len(paths)-1+applied.MoreAside)
	}
	return s
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(", and %d more", n)
}
