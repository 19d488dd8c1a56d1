package lexer

import (
	"path"
	"strings"
)

// Language is a language that Tokens can read.
type Language uint8

// The languages.
const (
	C Language = iota
	CPP
	Java
	Python
)

func (l Language) preprocessed() bool { return l == C || l == CPP }

// LanguageOf tells a file's language by its extension, in either letter case.
// A ".h" file counts as C.
func LanguageOf(name string) (Language, bool) {
	switch strings.ToLower(path.Ext(name)) {
	case ".c", ".h":
		return C, true
	case ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".tpp":
		return CPP, true
	case ".java":
		return Java, true
	case ".py":
		return Python, true
	}
	return 0, false
}

const (
	familyWords = `break case char const continue default do double else enum false float for goto if int long
		return short static switch true void volatile while `
	cWords = familyWords + `alignas alignof auto bool constexpr extern inline nullptr register signed sizeof
		static_assert struct thread_local typedef union unsigned `
	objectWords = `catch class new private protected public this throw try `
)

//nolint:misspell // Keywords keep their languages' spelling.
var keywords = [...]map[string]bool{
	C: set(cWords + `restrict typeof _Alignas _Alignof _Atomic _Bool _Complex _Generic _Noreturn
		_Static_assert _Thread_local`),
	CPP: set(cWords + objectWords + `and asm char8_t char16_t char32_t co_await co_return co_yield concept
		const_cast consteval constinit decltype delete dynamic_cast explicit export friend mutable namespace
		noexcept not operator or reinterpret_cast requires static_cast template typeid typename using virtual
		wchar_t xor`),
	Java: set(familyWords + objectWords + `abstract assert boolean byte extends final finally implements import
		instanceof interface native null package strictfp super synchronized throws transient`),
	Python: set(`False None True and as assert async await break class continue def del elif else except finally
		for from global if import in is lambda nonlocal not or pass raise return try while with yield`),
}

const sharedOperators = `<<= >>= ... -> << >> <= >= == != += -= *= /= %= &= |= ^= `

var operators = [...]map[string]bool{
	C:      set(sharedOperators + `++ -- && || ## ::`),
	CPP:    set(sharedOperators + `++ -- && || ## :: <=> ->* .*`),
	Java:   set(sharedOperators + `++ -- && || :: >>> >>>=`),
	Python: set(sharedOperators + `** // **= //= := @=`),
}

// operatorLength returns the length of the longest operator that starts rest.
func operatorLength(lang Language, rest string) int {
	if len(rest) < 2 || strings.IndexByte("<>=.+-&|#:*/", rest[1]) < 0 {
		return 1
	}
	n := min(len(rest), len(">>>="))
	for n > 1 && !operators[lang][rest[:n]] {
		n--
	}
	return n
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
