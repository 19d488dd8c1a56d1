package lab

import (
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// passRate says how a class did on one test. Hidden tests are for organisers.
type passRate struct {
	Task   string `json:"task"`
	Test   string `json:"test"`
	Hidden bool   `json:"hidden,omitzero"`
	Passed int    `json:"passed"`
	Total  int    `json:"total"`
}

func charts(tasks []schemas.TaskResults, organiser bool) any {
	var c struct {
		Tests []passRate `json:"tests,omitempty"`
	}
	for _, task := range tasks {
		c.Tests = append(c.Tests, passRates(task, organiser)...)
	}
	return c
}

func judged(test schemas.Test) bool {
	return test.Verdict != schemas.VerdictPending && test.Verdict != schemas.VerdictErrored
}

func passRates(task schemas.TaskResults, withHidden bool) []passRate {
	var rates []passRate
	places := map[string]int{}
	for _, sheet := range task.Sheets {
		for _, test := range sheet.Counted().Tests {
			if test.Hidden && !withHidden || !judged(test) {
				continue
			}
			if _, listed := places[test.Name]; !listed {
				places[test.Name], rates = len(rates), append(rates, passRate{Task: task.ID, Test: test.Name, Hidden: test.Hidden})
			}
			rate := &rates[places[test.Name]]
			if rate.Total++; test.Verdict == event.Pass {
				rate.Passed++
			}
		}
	}
	return rates
}
