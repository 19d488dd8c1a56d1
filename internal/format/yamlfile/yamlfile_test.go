package yamlfile

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestLongCollectionsAreRefusedUnparsed(t *testing.T) {
	for _, item := range []string{"1,", "- 1\n", "-\n", "a: 1\n", "? a\n", "[", "{", "-\u0085", "-\x00\n\x00"} {
		text := []byte(strings.Repeat(item, MaxValues+1))
		var err error
		allocations := testing.AllocsPerRun(1, func() { _, err = Parse(text) })
		if err == nil || !strings.Contains(err.Error(), "limit of 524288 values") || allocations > 100 {
			t.Errorf("many of %q give %v, after %v allocations", item, err, allocations)
		}
	}
}

func TestUnmarshalLimits(t *testing.T) {
	bomb, keys := "a0: &a0 x\n", ""
	for i := range 25 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for i := range maxKeys + 1 {
		keys += fmt.Sprintf("k%d: 1\n", i)
	}
	for want, text := range map[string]string{
		"1 MiB":               strings.Repeat("#", MaxBytes+1),
		"aliases written out": bomb,
		"32 levels":           "a: &a [*a]",
		"1000 keys":           keys,
		"100 repeated keys":   strings.Repeat("a: 1\n", maxKeys),
	} {
		if err := Unmarshal([]byte(text), new(any)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want the limit of %s", err, want)
		}
	}
}

func TestAliasesAndMergesAreRead(t *testing.T) {
	var got map[string]map[string]int
	err := Unmarshal([]byte("a: &a {x: 1}\nb: {<<: *a, y: 2}\nc: *a\n"), &got)
	if want := (map[string]map[string]int{"a": {"x": 1}, "b": {"x": 1, "y": 2}, "c": {"x": 1}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
