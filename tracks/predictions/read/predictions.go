package read

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxFileBytes bounds a prediction file, and whatever is unpacked.
const maxFileBytes = 512 << 20

// mostFaults are named in a rejection; the rest are counted.
const mostFaults = 8

const indexAdvice = `a column of row numbers is passed over only under a header, such as ",id,value"`

// Predictions are the values given to the rows of each label.
type Predictions struct {
	Positives, Negatives []float64
	Warnings             []string
}

// joiner joins the rows of a prediction file to the labels.
type joiner struct {
	labels  *Labels
	classes bool
	finder  *finder
	// unit is what a place in the file is called, and places has the one where each label's row was given.
	unit   string
	places []int32
	Predictions

	given             int
	faults            []string
	faultCount        int
	doubt             string
	outside, firstOut int
}

// ParsePredictions joins a prediction file to the labels. With classes, each
// value must be 0 or 1. An error is the reason to reject the file: it names
// lines and ids, and never tells a label.
func ParsePredictions(content []byte, labels *Labels, classes bool) (_ Predictions, err error) {
	if packed(content) {
		if content, err = unpack(content); err != nil {
			return Predictions{}, err
		}
	}
	j := &joiner{labels: labels, classes: classes, finder: newFinder(labels), unit: "line", places: make([]int32, labels.Len())}
	j.Negatives = make([]float64, 0, labels.Len())
	if isParquet(content) {
		j.unit = "row"
		err = readParquet(bytes.NewReader(content), pickPredictionColumns, j.takeRow)
	} else {
		err = j.readLines(content)
	}
	if err != nil {
		return Predictions{}, err
	}
	return j.finish()
}

func (j *joiner) takeRow(place int, id, value string) error {
	if row, known := j.finder.row(id); known {
		j.add(place, row, id, value)
	} else {
		j.unknown(place, id, value)
	}
	return nil
}

func (j *joiner) fault(place int, format string, args ...any) {
	if j.faultCount++; len(j.faults) < mostFaults {
		j.faults = append(j.faults, fmt.Sprintf("%s %d: ", j.unit, place)+fmt.Sprintf(format, args...))
	}
}

// faultyID is a fault whose format starts with the id.
func (j *joiner) faultyID(place int, id, format string, args ...any) {
	if len(j.faults) == mostFaults {
		j.faultCount++
		return
	}
	if j.doubt == "" {
		j.doubt = j.finder.doubt(id)
	}
	j.fault(place, format, append([]any{showID(id)}, args...)...)
}

func (j *joiner) unknown(place int, id, value string) {
	switch {
	case id == "":
		j.fault(place, "the id is missing")
	case value == "":
		j.faultyID(place, id, "%s stands alone, with no id or no value")
	default:
		j.faultyID(place, id, "the id %s is not in this task")
	}
}

func (j *joiner) add(place, row int, id, text string) {
	if earlier := j.places[row]; earlier != 0 {
		j.faultyID(place, id, "the id %s is repeated from %s %d", j.unit, earlier)
		return
	}
	j.places[row] = int32(place) //nolint:gosec // the file's size bounds it
	j.given++
	value, err := strconv.ParseFloat(text, 64)
	if err != nil && j.classes {
		if class, ok := readClass(text); ok {
			value, err = map[bool]float64{true: 1}[class], nil
		}
	}
	switch {
	case text == "":
		j.fault(place, "the value is missing")
	case err != nil && strings.ContainsAny(text, spaces+separators):
		j.fault(place, "there are more than two columns")
		j.doubt = indexAdvice
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		j.fault(place, "the value %.30q is not a finite number", text)
	case j.classes && value != 0 && value != 1:
		j.fault(place, "the value %.30s is not 0 or 1", text)
	case j.labels.positive[row]:
		j.Positives = append(j.Positives, value)
	default:
		j.Negatives = append(j.Negatives, value)
	}
	if value < 0 || value > 1 {
		if j.outside++; j.outside == 1 {
			j.firstOut = place
		}
	}
}

func (j *joiner) finish() (Predictions, error) {
	faults := j.faults
	if more := j.faultCount - len(faults); more > 0 {
		faults = append(faults, fmt.Sprintf("%d more faulty %ss", more, j.unit))
	}
	if missing := j.labels.Len() - j.given; missing > 0 {
		var ids []string
		for i := 0; len(ids) < min(missing, mostFaults); i++ {
			if j.places[i] == 0 {
				ids = append(ids, j.labels.id(i))
			}
		}
		if missing > len(ids) {
			ids = append(ids, "...")
		}
		faults = append(faults, fmt.Sprintf("missing ids (%d of %d): %s", missing, j.labels.Len(), strings.Join(ids, ", ")))
	}
	if j.given+j.faultCount == 0 {
		faults = slices.Insert(faults, 0, fmt.Sprintf("it has no %s with an id and a value", j.unit))
	}
	if j.doubt != "" {
		faults = append(faults, j.doubt)
	}
	if len(faults) > 0 {
		return Predictions{}, errors.New(strings.Join(faults, "; "))
	}
	if j.outside > 0 {
		j.Warnings = []string{fmt.Sprintf("warning: values outside 0 to 1 (%d, the first on %s %d) were ranked as they are", j.outside, j.unit, j.firstOut)}
	}
	return j.Predictions, nil
}
