package api

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/scoreline/scoreline/internal/server/access"
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// openAPIRoute describes the given routes.
func (s *Server) openAPIRoute(routes []route) route {
	document := &huma.OpenAPI{OpenAPI: "3.1.0", Info: &huma.Info{Title: "Scoreline", Version: s.Version}, Components: &huma.Components{
		Schemas:         huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer),
		SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
	}}
	for _, r := range routes {
		document.AddOperation(describe(r, document.Components.Schemas))
	}
	content, err := document.MarshalJSON()
	return route{pattern: "GET /openapi.json", roles: anyone, handle: func(c *call) error {
		if err != nil {
			return err
		}
		return c.send("application/json", content)
	}}
}

func describe(r route, registry huma.Registry) *huma.Operation {
	text := &huma.Schema{Type: huma.TypeString}
	content := func(value any, mediaType string) map[string]*huma.MediaType {
		if other, ok := value.(string); ok {
			return map[string]*huma.MediaType{other: {Schema: text}}
		}
		// The name is for struct{}, the one answer whose type has none.
		return map[string]*huma.MediaType{mediaType: {Schema: registry.Schema(reflect.TypeOf(value), true, "Empty")}}
	}
	op := &huma.Operation{Summary: r.summary, Security: []map[string][]string{{"token": {}}}, Responses: map[string]*huma.Response{
		strconv.Itoa(cmp.Or(r.status, http.StatusOK)): {Description: "Done", Content: content(r.gives, "application/json")},
		"default": {Description: "What went wrong", Content: content(problem{}, "application/problem+json")},
	}}
	op.Method, op.Path, _ = strings.Cut(r.pattern, " ")
	op.Description = fmt.Sprintf("Roles: %s", append([]access.Role{access.Organiser}, r.roles...))
	if slices.Contains(r.roles, access.Public) {
		op.Security = append(op.Security, map[string][]string{})
	}
	for _, match := range pathParameter.FindAllStringSubmatch(op.Path, -1) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: text})
	}
	for _, name := range r.query {
		op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Schema: text})
	}
	if r.takes != "" {
		op.RequestBody = &huma.RequestBody{Required: true, Content: content(r.takes, "")}
	}
	if len(r.form) > 0 {
		form := &huma.Schema{Type: huma.TypeObject, Required: r.form[:1], Properties: map[string]*huma.Schema{r.form[0]: {Type: huma.TypeString, Format: "binary"}}}
		for _, name := range r.form[1:] {
			form.Properties[name] = text
		}
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"multipart/form-data": {Schema: form}}}
	}
	return op
}
