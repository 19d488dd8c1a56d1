package judge

import (
	"math"
	"slices"
)

// targetFPR is the false positive rate at which F1 is taken.
const targetFPR = 0.05

// step is the rows that share a score, or a sum of such.
type step struct{ negatives, positives int64 }

// Curve is a ROC curve: a step for each distinct score, highest first.
type Curve []step

// NewCurve sorts the scores of each class, in place. Neither may be empty.
func NewCurve(positives, negatives []float64) Curve {
	slices.Sort(positives)
	slices.Sort(negatives)
	curve := make(Curve, 0, len(positives)+len(negatives))
	for p, n := len(positives), len(negatives); p > 0 || n > 0; {
		score := math.Inf(-1)
		if p > 0 {
			score = positives[p-1]
		}
		if n > 0 {
			score = max(score, negatives[n-1])
		}
		var s step
		for ; p > 0 && positives[p-1] == score; p-- {
			s.positives++
		}
		for ; n > 0 && negatives[n-1] == score; n-- {
			s.negatives++
		}
		curve = append(curve, s)
	}
	return curve
}

func (s step) plus(more step) step {
	return step{s.negatives + more.negatives, s.positives + more.positives}
}

func (c Curve) total() (total step) {
	for _, s := range c {
		total = total.plus(s)
	}
	return total
}

// AUROC is the share of pairs in which the positive row scores higher, a tie counting half.
func (c Curve) AUROC() float64 {
	var halves int64
	var above step
	for _, s := range c {
		halves += s.negatives * (2*above.positives + s.positives)
		above = above.plus(s)
	}
	return 100 * (float64(halves) / (2 * float64(above.positives) * float64(above.negatives)))
}

// F1 is the macro-F1 at the threshold that D2A's script picks for 5% FPR. As in
// scikit-learn, an inner point between two equal steps is no candidate.
func (c Curve) F1() float64 {
	total := c.total()
	fpr := func(point step) float64 { return float64(point.negatives) / float64(total.negatives) }
	// A point is the rows called positive. chosen is the first candidate with previous's true positives.
	var point, previous, chosen step
	for i, s := range c {
		if point = point.plus(s); i > 0 && i < len(c)-1 && s == c[i+1] {
			continue
		}
		reached := fpr(point) >= targetFPR
		if reached && math.Abs(fpr(previous)-targetFPR) < math.Abs(fpr(point)-targetFPR) {
			break
		}
		if previous = point; point.positives != chosen.positives {
			chosen = point
		}
		if reached {
			break
		}
	}
	tp, fp := float64(chosen.positives), float64(chosen.negatives)
	fn, tn := float64(total.positives)-tp, float64(total.negatives)-fp
	return 100 * ((2*tp/(2*tp+fp+fn) + 2*tn/(2*tn+fp+fn)) / 2)
}

// coarsen merges neighbours while they hold under one part in parts of each class.
func (c Curve) coarsen(parts int64) Curve {
	total := c.total()
	var merged Curve
	for _, s := range c {
		if last := len(merged) - 1; last >= 0 {
			if sum := merged[last].plus(s); sum.negatives*parts <= total.negatives && sum.positives*parts <= total.positives {
				merged[last] = sum
				continue
			}
		}
		merged = append(merged, s)
	}
	return merged
}

// Points gives pairs of a false and a true positive rate, a few hundred at most, to be drawn.
func (c Curve) Points() [][2]float64 {
	total, points := c.total(), [][2]float64{{0, 0}}
	rate := func(part, whole int64) float64 { return math.Round(1e4*float64(part)/float64(whole)) / 1e4 }
	var point step
	for _, s := range c.coarsen(100) {
		point = point.plus(s)
		points = append(points, [2]float64{rate(point.negatives, total.negatives), rate(point.positives, total.positives)})
	}
	return points
}
