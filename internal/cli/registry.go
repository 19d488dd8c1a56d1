package cli

import (
	"slices"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/cerberus"
	labeval "github.com/scoreline/scoreline/internal/evaluator/lab"
	"github.com/scoreline/scoreline/internal/evaluator/ossfuzz"
	"github.com/scoreline/scoreline/internal/evaluator/predict"
	"github.com/scoreline/scoreline/internal/evaluator/scantron"
	"github.com/scoreline/scoreline/processors/tracks"
	"github.com/scoreline/scoreline/processors/tracks/aixcc"
	"github.com/scoreline/scoreline/processors/tracks/lab"
	"github.com/scoreline/scoreline/processors/tracks/predictions"
	"github.com/scoreline/scoreline/processors/tracks/repair"
)

// registry holds every track.
func registry() tracks.Registry {
	return tracks.Registry{
		aixcc.Track(),
		repair.Track(),
		lab.Track(),
		predictions.Track(),
	}
}

// evaluators holds one for every kind of job that a track asks for.
func evaluators() []evaluator.Evaluator {
	return slices.Concat(
		[]evaluator.Evaluator{ossfuzz.Evaluator(), scantron.Evaluator(), predict.Evaluator()},
		cerberus.Evaluators(),
		labeval.Evaluators(),
	)
}
