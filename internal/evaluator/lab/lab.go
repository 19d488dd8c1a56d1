// Package lab builds students' programs and runs a lab's tests on them.
package lab

import (
	"github.com/scoreline/scoreline/internal/evaluator"
)

const java = "java"

// Evaluators returns those of labevent.JobBuild and labevent.JobTest.
func Evaluators() []evaluator.Evaluator { return nil }
