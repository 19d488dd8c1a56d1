package labpolicy

import (
	_ "embed"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/labevent"
)

//go:embed languages.yaml
var builtInLanguages []byte

// Languages returns the built-in languages, which the caller may change.
func Languages() []labevent.Language {
	var languages []labevent.Language
	if err := yaml.Unmarshal(builtInLanguages, &languages); err != nil {
		panic(err) // the file is part of the program
	}
	return languages
}
