package schemas

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite the JSON Schemas from the Go types")

// eventTypes has a line for each NAME.schema.json.
var eventTypes = map[string]struct {
	goType      reflect.Type
	description string
}{
	"fact":       {reflect.TypeFor[Fact](), "One thing known about a contest, as held in the submissions and facts topics."},
	"result":     {reflect.TypeFor[Result](), "A conclusion of the grader: exactly one of a sheet, a head, standings and a part."},
	"job":        {reflect.TypeFor[Job](), "A request for one evaluation."},
	"verdict":    {reflect.TypeFor[Verdict](), "The record of one job that really ran."},
	"deadletter": {reflect.TypeFor[DeadLetter](), "A report of a record that a stage could not use."},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSchemasMatchTheGoTypes(t *testing.T) {
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Description: "Any JSON value. The kind says what it means."},
		reflect.TypeFor[ColumnType]():      {Type: "string", Enum: []any{ColumnText, ColumnCount, ColumnPoints}},
	}}
	for name, event := range eventTypes {
		t.Run(name, func(t *testing.T) {
			schema, err := jsonschema.ForType(event.goType, options)
			must(t, err)
			schema.Schema = "https://json-schema.org/draft/2020-12/schema"
			schema.Title, schema.Description = event.goType.Name(), event.description
			if name == "result" {
				schema.Properties["v"].Enum = []any{FormatVersion, partsVersion}
			} else {
				schema.Properties["v"].Const = jsonschema.Ptr[any](FormatVersion)
			}
			for _, hash := range []string{"id", "key"} {
				if property := schema.Properties[hash]; property != nil {
					property.Pattern = "^[0-9a-f]{64}$"
				}
			}
			allowUnknownKeys(schema)
			want, err := json.MarshalIndent(schema, "", "  ")
			must(t, err)
			want = append(want, '\n')
			if *update {
				must(t, os.WriteFile(name+".schema.json", want, 0o644))
			}
			got, err := os.ReadFile(name + ".schema.json")
			must(t, err)
			if diff := cmp.Diff(string(got), string(want)); diff != "" {
				t.Errorf("the schema is stale; run `go test ./schemas -update`:\n%s", diff)
			}
		})
	}
}

// allowUnknownKeys makes a schema agree with Unmarshal, so that a later release
// can add a key without breaking other programs' validation.
func allowUnknownKeys(schema *jsonschema.Schema) {
	if schema.Items != nil {
		allowUnknownKeys(schema.Items)
	}
	for _, property := range schema.Properties {
		schema.AdditionalProperties = nil
		allowUnknownKeys(property)
	}
}

func TestEncodedEventsValidate(t *testing.T) {
	for _, sample := range samples(t) {
		t.Run(sample.name, func(t *testing.T) {
			text, err := os.ReadFile(sample.schema + ".schema.json")
			must(t, err)
			var schema jsonschema.Schema
			must(t, json.Unmarshal(text, &schema))
			resolved, err := schema.Resolve(nil)
			must(t, err)
			encoded, err := Marshal(sample.event)
			must(t, err)
			var event map[string]any
			must(t, json.Unmarshal(encoded, &event))
			event["added_later"] = true
			must(t, resolved.Validate(event))
			event["contest"] = 7
			if resolved.Validate(event) == nil {
				t.Error("an event whose contest is a number validates")
			}
		})
	}
}
