// Package tracks lists the kinds of contest. Each is a folder below this one.
package tracks

import (
	"github.com/scoreline/scoreline/internal/track"
	"github.com/scoreline/scoreline/tracks/aixcc"
	"github.com/scoreline/scoreline/tracks/lab"
	"github.com/scoreline/scoreline/tracks/predictions"
	"github.com/scoreline/scoreline/tracks/repair"
)

// All returns every track. A path for `check` is offered to them in this order.
func All() track.List {
	return track.List{
		aixcc.New(),
		lab.New(),
		predictions.New(),
		repair.New(),
	}
}
