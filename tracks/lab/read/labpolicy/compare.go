package labpolicy

import (
	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// compare applies that key to each of a test's processes.
func compare(test *event.Test, v value) {
	if v.blank() {
		return
	}
	var how event.Comparison
	if v.is(yaml.MappingNode) {
		v.get("tolerance").required()
		how = event.Comparison{By: event.ByTokens, Tolerance: new(v.get("tolerance").number(0))}
	} else {
		how.By = v.choice(event.Exactly, event.Exactly, event.ByLines, event.ByTokens)
	}
	for i := range test.Case.Processes {
		if match := &test.Case.Processes[i].Match; match.Validator != nil || match.Regex || match.Substring {
			v.warn("does not apply to tests with a validator, a pattern or a substring")
		} else {
			match.Compare = how
		}
	}
}
