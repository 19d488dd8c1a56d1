package lexer

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var examples = []struct {
	lang      Language
	src, want string
}{
	{C, "int x=0x1e+1.5e-3;", "k:int i:x o:= n:0x1e o:+ n:1.5e-3 o:;"},
	{C, "# include <a/b.h>\nx<y", "d:#include #s:<a/b.h> i:x o:< i:y"},
	{C, "#define F \\\r\n qs\\\nort\nF", "d:#define #i:F #i:qsort i:F"},
	{C, "// a \\\n b\nc /* d", "/:// a \\\n b i:c /:/* d"},
	{C, "\"open\nL'\\'' 1'000", `s:"open c:L'\'' n:1'000`},
	{CPP, `R"x(a)"b)x" a<=>b`, `s:R"x(a)"b)x" i:a o:<=> i:b`},
	{Java, "\"\"\"\na\"b\"\"\" x>>>=1", "s:\"\"\"\na\"b\"\"\" i:x o:>>>= n:1"},
	{Python, "rb'''a\n'b''' # c \\\nif a//2: 'é'", "s:rb'''a\n'b''' /:# c \\ k:if i:a o:// n:2 o:: s:'é'"},
}

func TestTokens(t *testing.T) {
	for _, example := range examples {
		var got []string
		for token := range Tokens(example.lang, example.src) {
			text := fmt.Sprintf("%c:%s", " iknscod/"[token.Kind], token.Text)
			if token.InDirective && token.Kind != Directive {
				text = "#" + text
			}
			got = append(got, text)
		}
		if got := strings.Join(got, " "); got != example.want {
			t.Errorf("%q: got %q, want %q", example.src, got, example.want)
		}
	}
}

func TestPositionsSurviveAnyLineEnding(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		var got [][2]int
		for token := range Tokens(C, strings.ReplaceAll("\uFEFFa /*\n*/ b\\\n c\n\n\td", "\n", end)) {
			got = append(got, [2]int{token.Line, token.Col})
		}
		if want := [][2]int{{1, 1}, {1, 3}, {2, 4}, {3, 2}, {5, 2}}; !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", end, got, want)
		}
	}
}

func FuzzTokensCoverTheSource(f *testing.F) {
	for _, example := range examples {
		f.Add(uint8(example.lang), example.src)
	}
	f.Fuzz(func(t *testing.T, lang uint8, src string) {
		end := len(src) - len(strings.TrimPrefix(src, byteOrderMark))
		skipped := func(to int) bool { return strings.Trim(src[end:to], " \t\f\v\r\n\\") != "" }
		for token := range Tokens(Language(lang%4), src) {
			if token.Offset < end || token.End <= token.Offset || token.End > len(src) || skipped(token.Offset) {
				t.Fatalf("%+v follows offset %d", token, end)
			}
			end = token.End
		}
		if skipped(len(src)) {
			t.Fatalf("no token covers %q", src[end:])
		}
	})
}
