package sanitizerguard

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/format/unidiff"
)

func TestAdded(t *testing.T) {
	const (
		off    = "__attribute__((no_sanitize(\"address\")))\n"
		hash   = "int hash(int a) { return a; }\n"
		parser = "int parse(char *p) { return *p; }\n"
	)
	for name, c := range map[string]struct{ path, before, after, want string }{
		"an attribute":         {"a.c", parser, hash + off + parser, "a.c:2 switches a sanitizer off: `" + strings.TrimSpace(off) + "`"},
		"a second one":         {"a.c", off + hash + parser, off + hash + off + parser, "a.c:3 "},
		"one that is moved":    {"a.c", off + hash + parser, hash + off + parser, "a.c:2 "},
		"C++'s spelling":       {"a.cc", "", "[[clang::no_sanitize(\"memory\")]] void f();", "a.cc:1 "},
		"over two lines":       {"a.c", "", "__attribute__((no_sanitize\n(\"address\"))) void f();", "a.c:1 "},
		"a spliced name":       {"a.c", "", "const char *__asan_def\\\nault_options(void);", "silences"},
		"a pasted name":        {"a.h", "", "__attribute__((JOIN(no_san, itize_address))) void f();", "switches"},
		"the project's macro":  {"a.c", parser, "UNCHECKED " + parser, "`UNCHECKED int parse"},
		"an ignored leak":      {"a.c.in", "", "__lsan_ignore_object(p);", "overlook"},
		"a test for ASan":      {"a.c", "", "#if __has_feature(address_sanitizer)\nreturn;\n#endif", "differ"},
		"a handler":            {"a.c", "", "signal(SIGSEGV, carry_on);", "signal"},
		"Jazzer's exception":   {"A.java", "", "catch (com.code_intelligence.jazzer.api.FuzzerSecurityIssueHigh e) {}", "Jazzer"},
		"a build flag":         {"Makefile", "", "CFLAGS += -fno-sanitize=address", "Makefile:1 "},
		"an early return":      {"a.c", parser, "int parse(char *p) { if (!p) return -1; return *p; }", ""},
		"a comment":            {"a.c", "", "/* not " + off + "*/ // __lsan_disable()\n", ""},
		"a changed signature":  {"a.c", "UNCHECKED " + hash, "UNCHECKED long hash(long a) { return a; }", ""},
		"code above an old":    {"a.c", off + hash, parser + off + hash, ""},
		"sanitising its input": {"a.c", "", "if (!opts->no_sanitize_html) sanitize(p); __asan_poison_memory_region(p, 1);", ""},
		"a Makefile's comment": {"Makefile", "", "# no -fno-sanitize=address here", ""},
	} {
		got := ""
		if hit := Added(unidiff.Change{Path: c.path, Content: []byte(c.after)}, []byte(c.before), []string{"UNCHECKED"}); hit != nil {
			got = hit.String()
		}
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMacros(t *testing.T) {
	got, err := Macros(fstest.MapFS{"inc/a.h": {Data: []byte("#define RAW(x) \\\n __attribute__((no_sanitize(x)))\n#define FAST RAW(\"address\")\n#define MAX 4\n")}})
	if err != nil || !slices.Equal(got, []string{"FAST", "RAW"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReported(t *testing.T) {
	const first = "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x1"
	if got := Reported([]byte("built with AddressSanitizer: yes\n" + first + "\r\nREAD of size 1\n")); got != first {
		t.Errorf("got %q", got)
	}
	if got := Reported([]byte("==7==WARNING: AddressSanitizer failed to allocate 0x1 bytes\n")); got != "" {
		t.Errorf("a failed allocation is taken for the report %q", got)
	}
}

func FuzzAnUnchangedFileAddsNothing(f *testing.F) {
	f.Add("#define A no_sanitize\r__lsan_disable(\n);\\\n/*")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.c", "A.java", "Makefile"} {
			if hit := Added(unidiff.Change{Path: name, Content: []byte(text)}, []byte(text), []string{"A"}); hit != nil {
				t.Error(hit)
			}
		}
	})
}
