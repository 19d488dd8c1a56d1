package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/route"
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// openAPIRoute describes the given routes.
func (s *Server) openAPIRoute(routes []route.Route) route.Route {
	document := &huma.OpenAPI{OpenAPI: "3.1.0", Info: &huma.Info{Title: "Scoreline", Version: s.config.Version}, Components: &huma.Components{
		Schemas:         huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer),
		SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
	}}
	for _, r := range routes {
		document.AddOperation(describe(r, document.Components.Schemas))
	}
	content, err := document.MarshalJSON()
	return route.Route{Pattern: "GET /openapi.json", Roles: route.Anyone, Handle: func(c *route.Call) error {
		if err != nil {
			return err
		}
		return c.Send("application/json", content)
	}}
}

func describe(r route.Route, registry huma.Registry) *huma.Operation {
	text := &huma.Schema{Type: huma.TypeString}
	content := func(value any, mediaType string) map[string]*huma.MediaType {
		if other, ok := value.(string); ok {
			return map[string]*huma.MediaType{other: {Schema: text}}
		}
		// The name is for struct{}, the one answer whose type has none.
		return map[string]*huma.MediaType{mediaType: {Schema: registry.Schema(reflect.TypeOf(value), true, "Empty")}}
	}
	op := &huma.Operation{Summary: r.Summary, Security: []map[string][]string{{"token": {}}}, Responses: map[string]*huma.Response{
		strconv.Itoa(cmp.Or(r.Status, http.StatusOK)): {Description: "Done", Content: content(r.Gives, "application/json")},
		"default": {Description: "What went wrong", Content: content(route.Problem{}, "application/problem+json")},
	}}
	for _, more := range r.Also {
		maps.Copy(registry.Schema(reflect.TypeOf(r.Gives), false, "").Properties, huma.SchemaFromType(registry, reflect.TypeOf(more)).Properties)
	}
	op.Method, op.Path, _ = strings.Cut(r.Pattern, " ")
	op.Description = fmt.Sprintf("Roles: %s", append([]access.Role{access.Organiser}, r.Roles...))
	if slices.Contains(r.Roles, access.Public) {
		op.Security = append(op.Security, map[string][]string{})
	}
	for _, match := range pathParameter.FindAllStringSubmatch(op.Path, -1) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: text})
	}
	for _, name := range r.Query {
		op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Schema: text})
	}
	if r.Takes != "" {
		op.RequestBody = &huma.RequestBody{Required: true, Content: content(r.Takes, "")}
	}
	if len(r.Form) > 0 {
		form := &huma.Schema{Type: huma.TypeObject, Required: r.Form[:1], Properties: map[string]*huma.Schema{r.Form[0]: {Type: huma.TypeString, Format: "binary"}}}
		for _, name := range r.Form[1:] {
			form.Properties[name] = text
		}
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"multipart/form-data": {Schema: form}}}
	}
	return op
}
