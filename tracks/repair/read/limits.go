package read

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/scoreline/scoreline/internal/format/text"
)

// The limits of a JSON file. A record is one bug or one prediction.
const (
	maxTextBytes    = 256 << 20
	maxNesting      = 100
	maxRecords      = 200_000
	maxRecordValues = 500_000
	maxValues       = 5_000_000
)

var errPastLimit = errors.New("past the limit")

func past(limit int, unit string) error { return fmt.Errorf("%w of %d %s", errPastLimit, limit, unit) }

// readText reads a file as UTF-8, or as UTF-16 if it has that byte-order mark.
func readText(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is %w", path, past(limit>>20, "MiB"))
	if info, err := file.Stat(); err == nil && info.Size() > int64(limit) {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(text.ReplacingReader(file), int64(limit)+1))
	if len(content) > limit {
		return nil, tooLarge
	}
	return content, err
}

// checkShape looks before a parser does, which recurses without a limit and takes
// far more memory for a value than its text. Records are parted by the commas at recordDepth.
func checkShape(text []byte, recordDepth int) (line int, err error) {
	var depth, records, values, inRecord int
	line, quoted := 1, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n':
			line, quoted = line+1, false
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth, values, inRecord = depth+1, values+1, inRecord+1
		case c == ']' || c == '}':
			depth = max(depth-1, 0)
		case c == ',' && depth == recordDepth:
			records, inRecord = records+1, 0
		case c == ',':
			values, inRecord = values+1, inRecord+1
		}
		switch {
		case depth > maxNesting:
			return line, past(maxNesting, "levels of nesting")
		case records >= maxRecords:
			return line, past(maxRecords, "records")
		case inRecord > maxRecordValues:
			return line, past(maxRecordValues, "values in one record")
		case values > maxValues:
			return line, past(maxValues, "values")
		}
	}
	return line, nil
}
