// Package scantron has the aixcc track's jobs run by a Scantron server.
package scantron

import (
	"errors"

	"github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/evaluator"
)

// Evaluator runs jobs of kind auditevent.Scantron.
func Evaluator() evaluator.Evaluator { return evaluator.Evaluator{Kind: auditevent.Scantron, Remote: true} }

// CheckEnvironment says what is wrong with the SCANTRON_* settings.
func CheckEnvironment() error { return errors.ErrUnsupported }
