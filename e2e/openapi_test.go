package e2e

import (
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

func TestTheOpenAPIDocumentIsValid(t *testing.T) {
	t.Parallel()
	document, err := openapi3.NewLoader().LoadFromData([]byte(newSite(t).serve().get("/openapi.json")))
	check(t, err)
	check(t, document.Validate(t.Context()))
	_, nameless := document.Components.Schemas[""]
	wantEqual(t, "a schema has no name", nameless, false)
}
