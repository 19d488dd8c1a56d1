package event

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/scoreline/scoreline/processors/grading"
)

var (
	envelopeKeys = []string{
		"log_context", "version", "round_id", "task_id", "team_id", "team_name",
		"event_type", "disposition", "timestamp", "event", "schema_version", "run_id",
	}
	logContext = regexp.MustCompile(`"log_context"\s*:\s*"([^"]*)"`)
	firstKey   = regexp.MustCompile(`^\{\s*"([^"]*)("?)`)
)

// diagnose says what is wrong with a line whose envelope could not be decoded.
// Broken JSON is reported first, since a value that is cut short looks wrong too.
func diagnose(line []byte, decoding error) error {
	var top struct {
		LogContext jsontext.Value `json:"log_context"`
	}
	broken := json.Unmarshal(line, &top, lenient, jsontext.AllowDuplicateNames(true))
	switch {
	case broken == nil && isAudit(top.LogContext):
		return describe(decoding, "")
	case broken == nil || !meantAsAudit(line):
		return grading.ErrForeign
	}
	return cmp.Or(checkDepth(line, maxDepth+1), describe(broken, ""))
}

func isAudit(context jsontext.Value) bool { return bytes.EqualFold(context, []byte(`"audit"`)) }

// meantAsAudit tells a damaged audit line from another program's output. Keys
// come in any order, so a line can be cut off before it names its log_context;
// it is then judged by what is left. In doubt it is ours, since a dead letter
// too many is better than a submission that vanishes.
func meantAsAudit(line []byte) bool {
	if contexts := logContext.FindAllSubmatch(line, -1); contexts != nil {
		return slices.ContainsFunc(contexts, func(m [][]byte) bool { return bytes.EqualFold(m[1], []byte("audit")) })
	}
	if bytes.Contains(line, []byte(`"event_type"`)) {
		return true
	}
	match := firstKey.FindSubmatch(line)
	return match != nil && slices.ContainsFunc(envelopeKeys, func(key string) bool {
		whole := len(match[2]) > 0
		return key == string(match[1]) || !whole && strings.HasPrefix(key, string(match[1]))
	})
}

// describe words a decoding error in the log's terms, not Go's. The JSON that
// was being decoded is the value of the key parent, or the whole line.
func describe(err error, parent string) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the line is cut off")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %q appears twice", syntax.JSONPointer.LastToken())
		}
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := strings.Trim(parent+strings.ReplaceAll(string(semantic.JSONPointer), "/", "."), ".")
	if field == "" {
		field = "the line"
	}
	notText := semantic.GoType != nil && semantic.GoType.Kind() == reflect.String && semantic.JSONKind != '"'
	if semantic.Err != nil && !notText {
		return fmt.Errorf("%s %w", field, semantic.Err)
	}
	wanted := map[reflect.Kind]string{reflect.String: "a string", reflect.Bool: "true or false", reflect.Slice: "an array"}
	if want, ok := wanted[semantic.GoType.Kind()]; ok {
		return fmt.Errorf("%s must be %s", field, want)
	}
	return fmt.Errorf("%s must be an object", field)
}
