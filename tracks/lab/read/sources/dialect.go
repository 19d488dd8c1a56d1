package sources

import (
	"bytes"
	"io"
	"regexp"

	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// The dialects, whose sources and messages we can read.
const (
	C          = "c"
	CPP        = "c++"
	Java       = "java"
	Python     = "python"
	PHP        = "php"
	Pascal     = "pascal"
	JavaScript = "javascript"
	Go         = "go"
	Rust       = "rust"
)

var dialects = map[string]string{
	".c": C, ".cpp": CPP, ".cc": CPP, ".java": Java, ".py": Python, ".php": PHP, ".pas": Pascal, ".pp": Pascal,
	".js": JavaScript, ".mjs": JavaScript, ".cjs": JavaScript, ".go": Go, ".rs": Rust,
}

// Dialect says what a language's sources are written in, whatever a policy calls it, or gives "".
func Dialect(language event.Language) string {
	if language.Family != "" {
		return language.Family
	}
	for _, extension := range language.Extensions {
		if dialect := dialects[extension]; dialect != "" {
			return dialect
		}
	}
	return ""
}

// pythonCoding is the declaration of PEP 263, with which Python decodes a file itself.
var pythonCoding = regexp.MustCompile(`\A(?:.*\n)?[ \t\f]*#.*coding[:=]`)

// decode gives a source as UTF-8 with no mark. Other bytes stay, unless the language would refuse them.
func decode(content []byte, dialect string) []byte {
	reader := text.Reader
	if dialect == Java || dialect == Go || dialect == Rust || dialect == Python && !pythonCoding.Match(content) {
		reader = text.ReplacingReader
	}
	decoded, _ := io.ReadAll(reader(bytes.NewReader(content))) // neither reader refuses any bytes
	return decoded
}
