package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

var schemaOptions = &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[json.RawMessage](): {Description: "Any JSON value"},
	reflect.TypeFor[scalar]():          {Types: []string{"string", "number", "boolean"}},
	reflect.TypeFor[any]():             {Description: "Any JSON value"},
	reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
}}

// components has the schemas of the answers' structs, under their names, which generated clients take.
type components struct {
	named  map[string]*jsonschema.Schema
	owners map[string]reflect.Type
	err    error
}

func newComponents() *components {
	return &components{named: map[string]*jsonschema.Schema{}, owners: map[string]reflect.Type{}}
}

// of describes a value's type, which may have the members of further structs too.
func (c *components) of(value any, also ...any) *jsonschema.Schema {
	schema := c.infer(reflect.TypeOf(value))
	for _, more := range also {
		maps.Copy(schema.Properties, c.infer(reflect.TypeOf(more)).Properties)
	}
	return c.refer(reflect.TypeOf(value), schema)
}

func (c *components) infer(t reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, schemaOptions)
	if err != nil {
		c.err = err
		return &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}}
	}
	c.referWithin(t, schema)
	return schema
}

// referWithin puts references in place of the structs inside a type's schema.
func (c *components) referWithin(t reflect.Type, schema *jsonschema.Schema) {
	part := func(t reflect.Type, schema *jsonschema.Schema) *jsonschema.Schema {
		c.referWithin(t, schema)
		return c.refer(t, schema)
	}
	switch {
	case t.Kind() == reflect.Pointer:
		c.referWithin(t.Elem(), schema)
	case schema.Items != nil:
		schema.Items = part(t.Elem(), schema.Items)
	case t.Kind() == reflect.Map:
		schema.AdditionalProperties = part(t.Elem(), schema.AdditionalProperties)
	case t.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name = cmp.Or(name, field.Name); options == "embed" { // it stands for members of any name
				delete(schema.Properties, name)
				schema.PropertyOrder, schema.AdditionalProperties = nil, nil
				schema.Required = slices.DeleteFunc(schema.Required, func(required string) bool { return required == name })
			} else if property := schema.Properties[name]; property != nil {
				schema.Properties[name] = part(field.Type, property)
			}
		}
	}
}

// refer names a struct's schema. It leaves in place one that has no name, or the name of another.
func (c *components) refer(t reflect.Type, schema *jsonschema.Schema) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct && schema.Properties != nil {
		schema.Type, schema.Types = "object", nil
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{c.refer(t.Elem(), schema), {Type: "null"}}}
	} else if t.Name() == "" || schema.Properties == nil {
		return schema
	}
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	if c.owners[name] == nil {
		c.owners[name], c.named[name] = t, schema
	} else if c.owners[name] != t {
		return schema
	}
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}
