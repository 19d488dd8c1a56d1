package labpolicy

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// build reads a lab that is built by build files. Its source_file, if any, only tells the language.
func (p scanPolicy) build(v, compile value) {
	recipe := &p.assignment.Recipe
	command, program := v.get("command"), v.get("program")
	command.required()
	recipe.Build = &event.BuildCommand{Command: command.words(), Program: program.inside(), Files: p.buildFiles(v.get("files"))}
	recipe.CompileSeconds = defaultCompileSeconds
	runs := func(language event.Language) bool {
		if extension(recipe.Build.Program) == ".jar" {
			return language.Family == "java"
		}
		return slices.Contains(language.Run, "{program}")
	}
	source := compile.get("source_file").trimmed()
	recipe.Languages = p.languages(p.root, func(language event.Language) bool {
		return source == "" && runs(language) || takes(language, source)
	})
	for _, language := range recipe.Languages {
		if !runs(language) {
			program.fail("must be a compiled program or, for Java, a .jar; this one cannot be run as %s", language.Name)
		}
	}
	for _, unused := range []value{compile.get("gcc"), compile.get("flags")} {
		if !unused.blank() {
			unused.warn("is not used, since the build files say how to compile")
		}
	}
	if libraries := p.root.get("library_files"); len(libraries.items()) > 0 {
		libraries.fail("cannot go with build; list them under build.files")
	}
	if multi := p.root.get("run").get("multi_process").get("enabled"); multi.flag(false) {
		multi.fail("cannot go with build, which makes one program")
	}
}

// buildFiles keeps each file under its own name, and what a folder holds under its path in that folder.
func (p scanPolicy) buildFiles(list value) string {
	files := map[string]string{}
	for _, item := range list.items() {
		switch file := item.beside(); {
		case file == "":
		case isDir(file):
			for name, inner := range filesUnder(item, file) {
				files[path.Clean(name)] = inner
			}
		default:
			files[filepath.Base(file)] = file
		}
	}
	return p.keepFolder(list, files)
}
