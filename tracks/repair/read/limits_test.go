package read

import (
	"strings"
	"testing"
)

func TestJSONPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	list := func(n int) string { return "[" + strings.Repeat("1,", n) + "1]" }
	for want, text := range map[string]string{
		"200000 records":              list(maxRecords),
		"500000 values in one record": `[{"a":` + list(maxRecordValues) + "}]",
		"5000000 values":              "[" + strings.Repeat(list(maxRecordValues/2)+",", 21) + "1]",
	} {
		if err := new(Benchmark).parseMetadata("m.json", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want the limit of %s", err, want)
		}
	}
	for _, text := range []string{list(maxRecords), strings.Repeat("{}\n", maxRecords+1)} {
		if _, err := splitRecords([]byte(text)); err == nil || !strings.Contains(err.Error(), "200000 records") {
			t.Errorf("predictions like %.9q give %v", text, err)
		}
	}
	if _, err := decodeFields([]byte(`{"a":` + list(maxRecordValues) + "}")); err == nil {
		t.Error("a record with too many values was decoded")
	}
}
