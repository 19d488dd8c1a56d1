package feedback

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

type gradescopeTest struct {
	Name       string  `json:"name"`
	Number     string  `json:"number"`
	Score      float64 `json:"score"`
	MaxScore   float64 `json:"max_score"`
	Status     string  `json:"status"`
	Output     string  `json:"output,omitempty"`
	Visibility string  `json:"visibility"`
}

// gradescope lays out results.json. Its score is in the tests' own points, after
// any penalty, so that it agrees with the points that Gradescope is set up for.
func gradescope(percent float64, labs []lab, notes []string) ([]byte, error) {
	tests, possible := []gradescopeTest{}, 0.0
	var output []string
	for _, l := range labs {
		output = append(output, fmt.Sprintf("%s: %s: %s", l.Name, l.Counted.Verdict, l.Counted.Reason))
		output = append(append(output, l.Counted.Evidence...), l.Score.Working...)
		output, possible = append(output, l.Notes...), possible+l.possible
		for _, test := range l.Counted.Tests {
			t := gradescopeTest{
				Name: test.Name, Number: strconv.Itoa(len(tests) + 1), Score: test.Points, MaxScore: test.MaxPoints,
				Status: "passed", Output: test.Reason, Visibility: "visible",
			}
			if len(labs) > 1 {
				t.Name = l.Name + ": " + t.Name
			}
			if test.Verdict != event.Pass {
				t.Status, t.Output = "failed", strings.TrimSuffix(test.Verdict+": "+test.Reason, ": ")
			}
			for _, exhibit := range test.Exhibits {
				t.Output += fmt.Sprintf("\n\n%s:\n%s", exhibit.Title, exhibit.Text)
			}
			if test.Hidden {
				t.Visibility = "hidden"
			}
			tests = append(tests, t)
		}
	}
	score := percent * possible / 100
	if len(labs) > 1 { // labs have weights of their own, so points do not add up
		score = percent
	}
	return json.MarshalIndent(map[string]any{
		"score": score, "output": strings.Join(append(output, notes...), "\n"), "tests": tests, "extra_data": map[string]float64{"percent": percent},
		"output_format": "text", "test_output_format": "text", "test_name_format": "text", "visibility": "visible",
	}, "", "  ")
}
