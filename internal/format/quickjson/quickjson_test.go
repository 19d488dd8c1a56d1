package quickjson

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestShortAndLongTextsAreReadAlike(t *testing.T) {
	type wrapper struct {
		ID   string          `json:"id"`
		Data json.RawMessage `json:"data"`
	}
	for _, padding := range []string{"", strings.Repeat(" ", maxBytes)} {
		var got wrapper
		want.NoError(t, Unmarshal([]byte(`{"id":"first","id":"\u00e9","ID":"other","data":[1, 2]}`+padding), &got))
		want.Equal(t, got, wrapper{"é", []byte("[1, 2]")})
		for _, text := range []string{`{} {}`, `{"id":1}`, `{"data":[1,}`, `{"id":"a`} {
			if Unmarshal([]byte(text+padding), &got) == nil {
				t.Errorf("%s was accepted, with %d spaces", text, len(padding))
			}
		}
	}
	want.Error(t, Unmarshal([]byte(`{"data":`+strings.Repeat("[", 1<<20)), new(wrapper)), "depth")
}
