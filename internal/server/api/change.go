package api

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/scoreline/scoreline/internal/server/route"
)

// gradingTime is how long the answer to a change waits for it to be graded.
const gradingTime = 20 * time.Second

// outcome is the answer to a change, which is durable by then.
type outcome struct {
	// Graded means that the boards have it too. Its jobs may still be open.
	Graded   bool     `json:"graded"`
	Warnings []string `json:"warnings,omitempty"`
}

// change publishes to the route's contest, puts what publish says of it on the record, and waits for the boards.
func (s *Server) change(c *route.Call, publish func(ctx context.Context, contest string) (what string, err error)) (graded bool, err error) {
	contest := c.Request.PathValue("contest")
	s.catchUp(c)
	err = func() error {
		defer s.Lock(contest)()
		// A caller who hangs up must not leave half a change, or one that is off the record.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Ctx), 5*time.Minute)
		defer cancel()
		what, err := publish(ctx, contest)
		if err != nil {
			return err
		}
		return c.Record(contest, "%s", what)
	}()
	if err != nil {
		return false, err
	}
	return s.catchUp(c), nil
}

// catchUp reports whether ClickHouse has come to hold all that was published.
// Pages are ahead of it, and an organiser acts on what a page shows.
func (s *Server) catchUp(c *route.Call) bool {
	ctx, cancel := context.WithTimeout(c.Ctx, gradingTime)
	defer cancel()
	return s.Pipeline.AwaitGrades(ctx) == nil
}

// scalar is a flag's value, which JSON may give as text, a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(content []byte) error {
	switch content[0] {
	case '{', '[':
		return errors.New("it must be text, a number or a boolean")
	case '"', 'n':
		return jsonv2.Unmarshal(content, (*string)(s))
	}
	*s = scalar(content)
	return nil
}

// repeated is the values of a flag that can be given many times. JSON may give one alone.
type repeated []string

func (r *repeated) UnmarshalJSON(content []byte) error {
	if content[0] != '"' {
		return jsonv2.Unmarshal(content, (*[]string)(r))
	}
	*r = repeated{""}
	return jsonv2.Unmarshal(content, &(*r)[0])
}

func texts(values map[string]scalar) map[string]string {
	plain := make(map[string]string, len(values))
	for key, value := range values {
		plain[key] = string(value)
	}
	return plain
}

// spell writes settings as the command line takes them.
func spell(values map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, key+"="+values[key])
	}
	return strings.Join(pairs, " ")
}
