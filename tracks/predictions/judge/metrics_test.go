package judge

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// slowF1 follows the steps in docs/predictions.md one by one.
func slowF1(positives, negatives []float64) float64 {
	atLeast := func(scores []float64, t float64) (n float64) {
		for _, score := range scores {
			if score >= t {
				n++
			}
		}
		return n
	}
	var all [][2]float64
	for _, t := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(slices.Concat(positives, negatives))))) {
		all = append(all, [2]float64{atLeast(negatives, t), atLeast(positives, t)})
	}
	points := [][2]float64{{}}
	for i, p := range all {
		if i == 0 || i == len(all)-1 || p[0]-all[i-1][0] != all[i+1][0]-p[0] || p[1]-all[i-1][1] != all[i+1][1]-p[1] {
			points = append(points, p)
		}
	}
	p, n := float64(len(positives)), float64(len(negatives))
	i := slices.IndexFunc(points, func(point [2]float64) bool { return point[0]/n >= 0.05 })
	if math.Abs(points[i-1][0]/n-0.05) < math.Abs(points[i][0]/n-0.05) {
		i--
	}
	for i > 0 && points[i-1][1] == points[i][1] {
		i--
	}
	fp, tp := points[i][0], points[i][1]
	return 50 * (2*tp/(tp+fp+p) + 2*(n-fp)/(2*n-fp+p-tp))
}

func TestFiguresAgreeWithTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dice, levels := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.IntRange(1, 300).Draw(t, "levels")
		draw := func(n int) (scores []float64) {
			for range n {
				scores = append(scores, float64(dice.IntN(levels)))
			}
			return scores
		}
		positives, negatives := draw(1+dice.IntN(60)), draw(1+dice.IntN(200))
		var wins float64
		for _, p := range positives {
			for _, n := range negatives {
				wins += max(0, min(1, p-n+0.5))
			}
		}
		curve := NewCurve(positives, negatives)
		if got, want := curve.AUROC(), 100*wins/float64(len(positives)*len(negatives)); math.Abs(got-want) > 1e-9 {
			t.Errorf("AUROC = %v, want %v", got, want)
		}
		if got, want := curve.F1(), slowF1(positives, negatives); math.Abs(got-want) > 1e-9 {
			t.Errorf("F1 = %v, want %v", got, want)
		}
	})
}

// Without signal, AUROC's variance is (P+N+1)/(12PN), and accuracy's is 1/(4n).
func TestIntervalsRepeatAndHaveTheWidthThatTheoryGives(t *testing.T) {
	for _, size := range [][2]int{{100, 900}, {2000, 60_000}} {
		dice, p, n := rand.New(rand.NewPCG(7, 7)), float64(size[0]), float64(size[1])
		var scores, classes [2][]float64
		for class, rows := range size {
			for range rows {
				scores[class], classes[class] = append(scores[class], dice.Float64()), append(classes[class], float64(dice.IntN(2)))
			}
		}
		curve := NewCurve(scores[0], scores[1])
		figures := curve.Ranked()
		if points := curve.Points(); !reflect.DeepEqual(figures, curve.Ranked()) || len(points) > 402 || points[len(points)-1] != [2]float64{1, 1} {
			t.Errorf("the intervals change, or the %d points are wrong", len(points))
		}
		figures["accuracy"] = Accuracy(classes[0], classes[1])["accuracy"]
		for name, variance := range map[string]float64{"auroc": (p + n + 1) / (12 * p * n), "accuracy": 1 / (4 * (p + n))} {
			if f, want := figures[name], 392*math.Sqrt(variance); math.Abs((f.High-f.Low)/want-1) > 0.15 {
				t.Errorf("%v rows: %s = %v, want a width of %v", size, name, f, want)
			}
		}
	}
}
