package judge

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/scoreline/scoreline/tracks/predictions/event"
)

const (
	resamples = 1000
	// bins bounds the work of a resample, whatever the number of rows.
	bins = 2048
)

// Ranked gives AUROC and F1 with their intervals.
func (c Curve) Ranked() map[string]event.Figure {
	coarse := c.coarsen(bins)
	dice, drawn := newDice(), make(Curve, 0, len(coarse))
	var aurocs, f1s []float64
	for len(aurocs) < resamples {
		drawn = drawn[:0]
		for _, s := range coarse {
			if s = (step{dice.poisson(s.negatives), dice.poisson(s.positives)}); s != (step{}) {
				drawn = append(drawn, s)
			}
		}
		if total := drawn.total(); total.negatives > 0 && total.positives > 0 {
			aurocs, f1s = append(aurocs, drawn.AUROC()), append(f1s, drawn.F1())
		}
	}
	return map[string]event.Figure{
		event.AUROC: figure(c.AUROC(), coarse.AUROC(), aurocs),
		event.F1:    figure(c.F1(), coarse.F1(), f1s),
	}
}

// Accuracy gives the share of rows whose value is their label, with its interval.
func Accuracy(positives, negatives []float64) map[string]event.Figure {
	var right int64
	for label, values := range [][]float64{negatives, positives} {
		for _, value := range values {
			if value == float64(label) {
				right++
			}
		}
	}
	rows, dice := int64(len(positives)+len(negatives)), newDice()
	var draws []float64
	for len(draws) < resamples {
		if hits, misses := dice.poisson(right), dice.poisson(rows-right); hits+misses > 0 {
			draws = append(draws, 100*float64(hits)/float64(hits+misses))
		}
	}
	value := 100 * (float64(right) / float64(rows))
	return map[string]event.Figure{event.Accuracy: figure(value, value, draws)}
}

// figure takes the middle 95% of the draws, moved by whatever binning did to the value.
func figure(value, binned float64, draws []float64) event.Figure {
	slices.Sort(draws)
	low, high := draws[len(draws)/40]+value-binned, draws[len(draws)-1-len(draws)/40]+value-binned
	return event.Figure{Value: value, Low: max(0, min(low, value)), High: min(100, max(high, value))}
}

// dice has a fixed seed, so that the same entry always gets the same interval.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(1, 2))} } //nolint:gosec // it must repeat

// poisson is how often n rows occur in a resample that takes each a Poisson(1) number of times.
func (d dice) poisson(n int64) int64 {
	mean := float64(n)
	if n >= 30 {
		return max(0, int64(math.Round(mean+math.Sqrt(mean)*d.NormFloat64())))
	}
	var count int64
	for ; mean > 0; count++ {
		if mean -= d.ExpFloat64(); mean <= 0 {
			break
		}
	}
	return count
}
