// Package trackstest helps to test a track's rules without a pipeline.
package trackstest

import (
	"math/rand/v2"
	"slices"

	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/schemas"
)

// Jobs is a tracks.Jobs whose jobs run only when the test says so.
type Jobs struct {
	answers map[string]tracks.Answer
	open    []tracks.Request
}

func key(request tracks.Request) string {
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
func Done(passed bool, outcome any) tracks.Answer {
	return tracks.Answer{State: tracks.Done, Passed: passed, Outcome: encode(outcome)}
}

// Peek implements tracks.Jobs.
func (j *Jobs) Peek(request tracks.Request) tracks.Answer {
	answer, ok := j.answers[key(request)]
	if !ok && request.Blocked != "" {
		return tracks.Answer{State: tracks.Blocked, Problem: request.Blocked}
	}
	return answer
}

// Ask implements tracks.Jobs.
func (j *Jobs) Ask(request tracks.Request) tracks.Answer {
	answer := j.Peek(request)
	if answer.State == tracks.Open {
		j.open = append(j.open, request)
	}
	return answer
}

// Step answers one of the jobs that have been asked for, picked by random, and
// returns its key, or "" if none is open.
func (j *Jobs) Step(random *rand.Rand, evaluate func(tracks.Request) tracks.Answer) string {
	if len(j.open) == 0 {
		return ""
	}
	request := j.open[random.IntN(len(j.open))]
	picked := key(request)
	rest := slices.DeleteFunc(j.open, func(r tracks.Request) bool { return key(r) == picked })
	j.open = []tracks.Request{request}
	j.Wave(evaluate)
	j.open = rest
	return picked
}

// Wave answers the jobs that have been asked for since the last wave, and
// returns them, each once.
func (j *Jobs) Wave(evaluate func(tracks.Request) tracks.Answer) []tracks.Request {
	if j.answers == nil {
		j.answers = map[string]tracks.Answer{}
	}
	var wave []tracks.Request
	for _, request := range j.open {
		if _, answered := j.answers[key(request)]; !answered {
			j.answers[key(request)] = evaluate(request)
			wave = append(wave, request)
		}
	}
	j.open = nil
	return wave
}
