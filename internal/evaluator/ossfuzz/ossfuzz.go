// Package ossfuzz is the local evaluator of the aixcc track.
package ossfuzz

import (
	"context"
	"errors"

	"github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// Evaluator runs jobs of kind auditevent.Local.
func Evaluator() evaluator.Evaluator { return evaluator.Evaluator{Kind: auditevent.Local} }

// FindToolchain picks the compiler.
func FindToolchain(context.Context, *sandbox.Sandbox, string) (auditevent.Toolchain, error) {
	return auditevent.Toolchain{}, errors.ErrUnsupported
}
