package read

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/format/text"
)

// maxPredictionBytes bounds a prediction file.
const maxPredictionBytes = 512 << 20

const (
	// mostFaults are named in a rejection; the rest are counted.
	mostFaults = 8
	// maxPreamble is how many lines of title and header may stand above the rows.
	maxPreamble = 20

	separators = ",;|"
)

// Predictions are the values given to the rows of each label.
type Predictions struct {
	Positives, Negatives []float64
	Warnings             []string
}

type predictionReader struct {
	labels  *Labels
	classes bool
	index   index
	lines   []int32 // where each label's row was given
	Predictions

	header            string
	swapped           bool
	preamble, given   int
	faults            []string
	faultCount        int
	outside, firstOut int
}

// ParsePredictions joins a prediction file to the labels. With classes, each
// value must be 0 or 1. An error is the reason to reject the file: it names
// lines and ids, and never tells a label.
func ParsePredictions(content []byte, labels *Labels, classes bool) (Predictions, error) {
	content, err := text.Decode(content)
	if err != nil {
		return Predictions{}, err
	}
	r := &predictionReader{labels: labels, classes: classes, index: newIndex(labels.ids, func(_, _ int32) {}), lines: make([]int32, labels.Len())}
	r.Negatives = make([]float64, 0, labels.Len())
	text, number := string(content), 0
	if strings.Contains(text, "\r") || strings.Contains(text, "\u00a0") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text)
	}
	for line := range strings.SplitSeq(text, "\n") {
		number++
		r.take(number, line)
	}
	return r.finish()
}

func (r *predictionReader) fault(format string, args ...any) {
	if r.faultCount++; len(r.faults) < mostFaults {
		r.faults = append(r.faults, fmt.Sprintf(format, args...))
	}
}

// split cuts a line at its first separator. A comma that cannot be one is a decimal comma.
func split(line string) (first, second string) {
	at := strings.IndexAny(line, " \t"+separators)
	if at < 0 {
		return strings.Trim(line, `"`), ""
	}
	first, second = line[:at], strings.TrimLeft(line[at:], " \t")
	commas := second != "" && second[0] == ','
	if second != "" && strings.IndexByte(separators, second[0]) >= 0 {
		second = strings.TrimLeft(second[1:], " \t")
	}
	if bare := strings.Trim(second, `"`); !commas || bare != second {
		second = strings.Replace(bare, ",", ".", 1)
	}
	return strings.Trim(first, `"`), second
}

func (r *predictionReader) take(number int, line string) {
	if line = strings.TrimRight(strings.TrimSpace(line), " \t"+separators); line == "" || line == r.header {
		return
	}
	idText, valueText := split(line)
	if r.swapped {
		idText, valueText = valueText, idText
	}
	id, idErr := strconv.ParseInt(idText, 10, 64)
	value, valueErr := strconv.ParseFloat(valueText, 64)
	row := r.index.row(id) - 1
	known := row >= 0 && idErr == nil
	if !known && errors.Is(valueErr, strconv.ErrSyntax) && r.given+r.faultCount == 0 && r.preamble < maxPreamble {
		r.header, r.swapped = line, strings.EqualFold(valueText, "id")
		r.preamble++
		return
	}
	switch {
	case idErr != nil:
		r.fault("line %d: the id %.30q is not a whole number", number, idText)
	case !known:
		r.fault("line %d: the id %d is not in this task", number, id)
	case r.lines[row] != 0:
		r.fault("line %d: the id %d is repeated from line %d", number, id, r.lines[row])
	default:
		r.lines[row] = int32(number) //nolint:gosec // the file's size bounds it
		r.given++
		r.takeValue(number, valueText, value, valueErr, r.labels.positive[row])
	}
}

func (r *predictionReader) takeValue(number int, text string, value float64, err error, positive bool) {
	if err != nil && r.classes {
		if class, ok := readClass(text); ok {
			value, err = map[bool]float64{true: 1}[class], nil
		}
	}
	switch {
	case text == "":
		r.fault("line %d: the value is missing", number)
	case err != nil && strings.ContainsAny(text, " \t"+separators):
		r.fault("line %d: there are more than two columns", number)
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		r.fault("line %d: the value %.30q is not a finite number", number, text)
	case r.classes && value != 0 && value != 1:
		r.fault("line %d: the value %.30s is not 0 or 1", number, text)
	case positive:
		r.Positives = append(r.Positives, value)
	default:
		r.Negatives = append(r.Negatives, value)
	}
	if value < 0 || value > 1 {
		if r.outside++; r.outside == 1 {
			r.firstOut = number
		}
	}
}

func (r *predictionReader) finish() (Predictions, error) {
	faults := r.faults
	if more := r.faultCount - len(faults); more > 0 {
		faults = append(faults, fmt.Sprintf("%d more faulty lines", more))
	}
	if missing := r.labels.Len() - r.given; missing > 0 {
		var ids []string
		for i := 0; len(ids) < min(missing, mostFaults); i++ {
			if r.lines[i] == 0 {
				ids = append(ids, strconv.FormatInt(r.labels.ids[i], 10))
			}
		}
		if missing > len(ids) {
			ids = append(ids, "...")
		}
		faults = append(faults, fmt.Sprintf("missing ids (%d of %d): %s", missing, r.labels.Len(), strings.Join(ids, ", ")))
	}
	if r.given+r.faultCount == 0 {
		faults = slices.Insert(faults, 0, "it has no line with an id and a value")
	}
	if len(faults) > 0 {
		return Predictions{}, errors.New(strings.Join(faults, "; "))
	}
	if r.outside > 0 {
		r.Warnings = []string{fmt.Sprintf("warning: values outside 0 to 1 (%d, the first on line %d) were ranked as they are", r.outside, r.firstOut)}
	}
	return r.Predictions, nil
}
