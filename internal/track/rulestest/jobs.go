// Package rulestest helps to test a track's rules without a pipeline.
package rulestest

import (
	"math/rand/v2"
	"slices"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Jobs is a grading.Jobs whose jobs run only when the test says so.
type Jobs struct {
	answers map[string]grading.Answer
	open    []grading.Request
}

func key(request grading.Request) string {
	return request.Kind + string(encode(request.Spec))
}

func encode(value any) []byte {
	content, err := schemas.Marshal(value)
	if err != nil {
		panic(err)
	}
	return content
}

// Done is the answer of a job that ran.
func Done(passed bool, outcome any) grading.Answer {
	return grading.Answer{State: grading.Done, Passed: passed, Outcome: encode(outcome)}
}

// Peek implements grading.Jobs.
func (j *Jobs) Peek(request grading.Request) grading.Answer {
	answer, ok := j.answers[key(request)]
	if !ok && request.Blocked != "" {
		return grading.Answer{State: grading.Blocked, Problem: request.Blocked}
	}
	return answer
}

// Ask implements grading.Jobs.
func (j *Jobs) Ask(request grading.Request) grading.Answer {
	answer := j.Peek(request)
	if answer.State == grading.Open {
		j.open = append(j.open, request)
	}
	return answer
}

// Step answers one of the jobs that have been asked for, picked by random, and
// returns its key, or "" if none is open.
func (j *Jobs) Step(random *rand.Rand, evaluate func(grading.Request) grading.Answer) string {
	if len(j.open) == 0 {
		return ""
	}
	request := j.open[random.IntN(len(j.open))]
	picked := key(request)
	rest := slices.DeleteFunc(j.open, func(r grading.Request) bool { return key(r) == picked })
	j.open = []grading.Request{request}
	j.Wave(evaluate)
	j.open = rest
	return picked
}

// Wave answers the jobs that have been asked for since the last wave, and
// returns them, each once.
func (j *Jobs) Wave(evaluate func(grading.Request) grading.Answer) []grading.Request {
	if j.answers == nil {
		j.answers = map[string]grading.Answer{}
	}
	var wave []grading.Request
	for _, request := range j.open {
		if _, answered := j.answers[key(request)]; !answered {
			j.answers[key(request)] = evaluate(request)
			wave = append(wave, request)
		}
	}
	j.open = nil
	return wave
}
