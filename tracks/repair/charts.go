package repair

import (
	"maps"
	"slices"

	"github.com/scoreline/scoreline/schemas"
)

// toolResults counts a repair tool's patches by verdict.
type toolResults struct {
	Entrant string         `json:"entrant"`
	Counts  map[string]int `json:"counts"`
	// Alone lists the bugs that no other tool fixed.
	Alone []string `json:"alone,omitempty"`
}

func charts(tasks []schemas.TaskResults, _ bool) any {
	counts, alone := map[string]map[string]int{}, map[string][]string{}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			if sheet.Score.Points > 0 && sheet.Score.Figures["unique"] > 0 {
				alone[sheet.Entrant] = append(alone[sheet.Entrant], task.ID)
			}
			if counts[sheet.Entrant] == nil {
				counts[sheet.Entrant] = map[string]int{}
			}
			for _, s := range sheet.Submissions {
				counts[sheet.Entrant][s.Verdict]++
			}
		}
	}
	var c struct {
		Verdicts []toolResults `json:"verdicts,omitempty"`
	}
	for _, tool := range slices.Sorted(maps.Keys(counts)) {
		c.Verdicts = append(c.Verdicts, toolResults{Entrant: tool, Counts: counts[tool], Alone: alone[tool]})
	}
	return c
}
