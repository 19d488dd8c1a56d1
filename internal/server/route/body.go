package route

import (
	"io"
	"net/http"
	"regexp"

	jsonv2 "github.com/go-json-experiment/json"
)

const maxJSONBytes = 1 << 20

// flagName finds the flags that an error names.
var flagName = regexp.MustCompile(`(^| )--([a-z][a-z-]*)`)

// ReadJSON reads a body whose members stand for a command's flags, so dry-run is dry_run.
// A member that the value lacks is refused, since it may be a mistyped one.
func (c *Call) ReadJSON(value any) error {
	if err := c.BeginUpload(maxJSONBytes); err != nil {
		return err
	}
	content, err := io.ReadAll(c.Request.Body)
	if err != nil {
		return err
	}
	c.readJSON = true
	if err := jsonv2.Unmarshal(content, value, jsonv2.RejectUnknownMembers(true), jsonv2.MatchCaseInsensitiveNames(true)); err != nil {
		return Fail(http.StatusBadRequest, "the body must be a JSON object with the members that /openapi.json lists: %v", err)
	}
	return nil
}
