package quickjson

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

var plainValues = []string{
	`{"b":1,"a":[true,false,null,{"z":"","":-7}],"ab":{},"a ":[]}`,
	` { "n" : 12345678901234567890123 , "m" : [ 0 , "é😀\n\"\\" ] } `,
	`{"a":{"a":1,"b":2},"b":"\t"}`,
}

// checkPlain insists that whatever is not declined comes out as the strict library has it.
func checkPlain(t *testing.T, value []byte) (plain bool) {
	t.Helper()
	strict := jsontext.Value(slices.Clone(value))
	fault := strict.Canonicalize(jsontext.CanonicalizeRawInts(false))
	if IsCanonical(value) && (fault != nil || !bytes.Equal(strict, value)) {
		t.Fatalf("%q passes as canonical, but its form is %q, %v", value, strict, fault)
	}
	text := slices.Concat([]byte(`{"x":`), value, []byte("}"))
	object := ReadObject(text)
	if _, ok := object.Next(); !ok {
		t.Fatalf("%q has no first member", text)
	}
	got := object.Canonicalize()
	if _, more := object.Next(); more || !object.Plain() {
		return false
	}
	if fault != nil || !bytes.Equal(got, strict) || !IsCanonical(got) {
		t.Fatalf("%q becomes %q, not %q, %v", value, got, strict, fault)
	}
	return true
}

func FuzzPlainTextGetsTheStrictCanonicalForm(f *testing.F) {
	for _, value := range plainValues {
		f.Add([]byte(value))
	}
	f.Fuzz(func(t *testing.T, value []byte) { checkPlain(t, value) })
}

func TestOnlyPlainTextIsAccepted(t *testing.T) {
	for _, value := range plainValues {
		if !checkPlain(t, []byte(value)) {
			t.Errorf("%s was declined", value)
		}
	}
	for _, value := range []string{
		``, `-0`, `01`, `1.0`, `1e2`, `"\u0041"`, `"\/"`, "\"\xff\"", "\"\xed\xa0\x80\"", "\"\n\"", `{"é":1}`, `{"a":1,"a":1}`,
		`{"b":1,"a":1,"b":2}`, `[1,]`, `{"a":1,}`, `[1}`, `nul`, strings.Repeat("[", 1<<20),
	} {
		if checkPlain(t, []byte(value)) || IsCanonical([]byte(value)) {
			t.Errorf("%.40q was accepted", value)
		}
	}
}

func TestEditedTextGetsTheStrictCanonicalForm(t *testing.T) {
	const alphabet = "{}[]\",:\\ \t019-.eabnu/\x00\x7f\xc3\xa9"
	dice, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 50_000 {
		value := []byte(plainValues[dice.IntN(len(plainValues))])
		for range 1 + dice.IntN(3) {
			i, c := dice.IntN(len(value)), dice.IntN(len(alphabet))
			value = slices.Replace(value, i, i+dice.IntN(2), []byte(alphabet[c:c+dice.IntN(2)])...)
		}
		if checkPlain(t, value) {
			accepted++
		}
	}
	if accepted < 5000 {
		t.Errorf("only %d texts were plain", accepted)
	}
}
