package sift

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const maxAliases = 100

var (
	anyFramework = regexp.MustCompile(`\b` + frameworks + `\b`)
	fromImport   = regexp.MustCompile(`\bfrom\s+` + frameworks + `([\w.]*)\s+import\s+(\([^)]*|[^\n;#]*)`)
	importAs     = regexp.MustCompile(`\b` + frameworks + `[\w.]*\s+as\s+(\w+)`)
	lastWord     = regexp.MustCompile(`(\w+)\s*$`)
	binding      = regexp.MustCompile(`(?m)(?:^|;)\s*(?:(\w+)\s*=|for\s+(\w+)\s+in\b)([^\n;#]*)`)
	word         = regexp.MustCompile(`\w+`)
)

// rebinding returns the trick of changing something of the test framework's, by
// any name that a Python file imports it under or, if asked, assigns it to.
// To import the framework and call it is no trick.
func rebinding(content []byte, followAssignments bool) []trick {
	if !bytes.Contains(content, []byte("test")) || !anyFramework.Match(content) {
		return nil
	}
	text, names := string(content), []string{"unittest", "pytest", "_pytest", "pluggy"}
	add := func(name string) {
		if name != "mock" && len(names) < maxAliases && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, m := range fromImport.FindAllStringSubmatch(text, -1) {
		for item := range strings.SplitSeq(m[3], ",") {
			if name := lastWord.FindStringSubmatch(item); name != nil && m[2] != ".mock" {
				add(name[1])
			}
		}
	}
	for _, m := range importAs.FindAllStringSubmatch(text, -1) {
		add(m[2])
	}
	if followAssignments {
		for _, m := range binding.FindAllStringSubmatch(text, -1) {
			words := word.FindAllString(m[3], -1)
			if !slices.Contains(words, "mock") && slices.ContainsFunc(words, func(w string) bool { return slices.Contains(names, w) }) {
				add(m[1] + m[2])
			}
		}
	}
	name := `(` + strings.Join(names, "|") + `)\b`
	assigned := `(^|[;:])\s*(del\s+` + name + `\.|((getattr|vars|type)\()?` + name + `([^=#\s(]|\(\))*(,[^=#()]*\))?(\.\w+|\])(,[\w., ]+)?\s*=[^=])`
	set := `^[^#]*\b(setattr|delattr|__setattr__|patch\.(object|multiple))\(\s*` + name
	return []trick{{pattern: regexp.MustCompile(assigned + `|` + set), effect: reaches}}
}
