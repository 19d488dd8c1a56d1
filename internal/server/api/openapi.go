package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/internal/server/access"
	"github.com/scoreline/scoreline/internal/server/route"
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// object is a part of the OpenAPI document.
type object = map[string]any

// openAPIRoute describes the given routes.
func (s *Server) openAPIRoute(routes []route.Route) route.Route {
	content, err := openAPI(routes, s.config.Version)
	return route.Route{Pattern: "GET /openapi.json", Roles: route.Anyone, Handle: func(c *route.Call) error {
		if err != nil {
			return err
		}
		return c.Send("application/json", content)
	}}
}

func openAPI(routes []route.Route, version string) ([]byte, error) {
	paths, types := map[string]object{}, newComponents()
	for _, r := range routes {
		method, path, _ := strings.Cut(r.Pattern, " ")
		operation := object{strings.ToLower(method): describe(r, types)}
		maps.Copy(operation, paths[path])
		paths[path] = operation
	}
	content, err := json.Marshal(object{
		"openapi":    "3.1.0",
		"info":       object{"title": "Scoreline", "version": version},
		"paths":      paths,
		"components": object{"schemas": types.named, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	})
	return content, cmp.Or(types.err, err)
}

func describe(r route.Route, types *components) object {
	text := object{"type": "string"}
	content := func(mediaType string, schema any) object { return object{mediaType: object{"schema": schema}} }
	var answer object
	if mediaType, ok := r.Gives.(string); ok {
		answer = content(mediaType, text)
	} else {
		answer = content("application/json", types.of(r.Gives, r.Also...))
	}
	security := []object{{"token": []string{}}}
	if slices.Contains(r.Roles, access.Public) {
		security = append(security, object{})
	}
	parameters := []object{}
	for _, match := range pathParameter.FindAllStringSubmatch(r.Pattern, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": text})
	}
	for _, name := range r.Query {
		parameters = append(parameters, object{"name": name, "in": "query", "schema": text})
	}
	operation := object{
		"summary":     r.Summary,
		"description": fmt.Sprintf("Roles: %s", append([]access.Role{access.Organiser}, r.Roles...)),
		"security":    security,
		"parameters":  parameters,
		"responses": object{
			strconv.Itoa(cmp.Or(r.Status, http.StatusOK)): object{"description": "Done", "content": answer},
			"default": object{"description": "What went wrong", "content": content("application/problem+json", types.of(route.Problem{}))},
		},
	}
	if r.Takes != "" {
		operation["requestBody"] = object{"required": true, "content": content(r.Takes, text)}
	}
	if r.Reads != nil {
		operation["requestBody"] = object{"required": true, "content": content("application/json", types.of(r.Reads))}
	}
	if len(r.Form) > 0 {
		fields := object{r.Form[0]: object{"type": "string", "format": "binary"}}
		for _, name := range r.Form[1:] {
			fields[name] = text
		}
		form := object{"type": "object", "required": r.Form[:1], "properties": fields}
		operation["requestBody"] = object{"required": true, "content": content("multipart/form-data", form)}
	}
	return operation
}
