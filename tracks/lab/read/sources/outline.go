package sources

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// commentOrLiteral is for C, C++, Java and Go.
	commentOrLiteral = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|""".*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
	word             = regexp.MustCompile(`[\pL\pN_]+`)
	testFramework    = regexp.MustCompile(`(?m)^\s*(#\s*include|import|from)\b.*\b(junit|testng|gtest|unity|catch2?|doctest|criterion|cmocka|CUnit|check\.h|pytest|unittest)\b`)

	includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)`)
	directive   = regexp.MustCompile(`(?m)^[ \t]*#(?:.*\\\r?\n)*.*`)
	cAttribute  = regexp.MustCompile(`__attribute__\s*\(\(.*?\)\)+`)
	cScope      = regexp.MustCompile(`(?:\bnamespace\s+([\w:]+)|\bextern)\s*$`)
	cFunction   = regexp.MustCompile(`((?:\w+::)*(?:operator\s*[^\s(]*|~?\w+))\s*\(`)
	cVariable   = regexp.MustCompile(`(\w+)\s*(?:\[[^\]]*\]\s*)*(?:=[^,]*)?(?:,|$)`)
	cLocal      = regexp.MustCompile(`\b(?:static|inline|template|typedef|using)\b`)

	javaPackage = regexp.MustCompile(`\bpackage\s+([\pL\pN_.]+)`)
	javaDotted  = regexp.MustCompile(`[\pL\pN_]+(?:\.(?:[\pL\pN_]+|\*)){1,16}`)
	javaType    = regexp.MustCompile(`\b(?:class|enum|interface|record)\s+([\pL\pN_$]+)`)
	javaOutline = regexp.MustCompile(`(?:^|[^.\w])(?:class|enum|interface|record)\s+([\pL\pN_$]+)[^{;]*\{|[{}]|\bvoid\s+main\s*\(`)

	goName      = regexp.MustCompile(`(?m)^(?:func|type|var|const) (\w+)`)
	compiledRun = regexp.MustCompile(`\b(?:func|fn)\s+main\s*\(`)
	pythonMain  = regexp.MustCompile(`(?m)^if\b.*__main__`)
	// pythonImport matches the statements and calls that name a module, and pythonLoader those that may load any.
	pythonImport = regexp.MustCompile(`(?m)^[ \t]*(?:[^#\s].*)?\bimport\b(?:\s*\([^)]*\)|(?:.*\\\r?\n)*.*)|\w+\.py\b`)
	pythonLoader = regexp.MustCompile(`\b(?:importlib|pkgutil|runpy|__import__|exec)\b`)
)

// outline is what a source offers to the others, and what it takes from them.
type outline struct {
	// offers are the names by which another file would use it.
	offers []string
	// defines has those things of which a program can have only one.
	defines []string
	// settles are the names that no other file need offer once this one is in.
	settles []string
	uses    []string
	// includes are the operands of #include.
	includes []string
	starts   bool
}

// topLevel calls visit for each declaration outside braces, with its namespaces and its text up to its body or semicolon.
func topLevel(code string, visit func(scope, head string, body bool)) {
	var scopes []string
	depth, from := 0, 0
	for i, r := range code {
		if r != '{' && r != '}' && r != ';' {
			continue
		}
		switch head := strings.TrimSpace(code[from:i]); {
		case r == '}' && depth == 0:
			scopes = scopes[:max(len(scopes)-1, 0)]
		case r == '}':
			depth--
		case r == '{' && depth == 0 && len(scopes) < maxScopes && cScope.MatchString(head):
			scopes = append(scopes, cScope.FindStringSubmatch(head)[1])
		default:
			if depth == 0 {
				visit(strings.Join(scopes, ""), head, r == '{')
			}
			if r == '{' {
				depth++
			}
		}
		from = i + 1
	}
}

const maxScopes = 16

// unconditional drops what lies between #if and #endif.
func unconditional(code string) string {
	var kept strings.Builder
	depth := 0
	for line := range strings.Lines(code) {
		rest, isDirective := strings.CutPrefix(strings.TrimSpace(line), "#")
		switch rest = strings.TrimSpace(rest); {
		case isDirective && strings.HasPrefix(rest, "if"):
			depth++
		case isDirective && strings.HasPrefix(rest, "endif"):
			depth = max(depth-1, 0)
		case depth == 0:
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// outlineC takes for defined only what no macro can switch off.
func outlineC(text []byte, overloads bool) outline {
	code := commentOrLiteral.ReplaceAllString(string(text), " ")
	o, sure := declarations(code, overloads), declarations(unconditional(code), overloads)
	o.defines, o.settles, o.starts = sure.defines, sure.settles, slices.Contains(sure.defines, "main")
	o.uses = append(o.uses, word.FindAllString(code, -1)...)
	for _, match := range includeLine.FindAllSubmatch(text, -1) {
		o.includes = append(o.includes, path.Clean(string(match[1])))
	}
	return o
}

// declarations offers a variable as "extern name", since a local one may have its name.
func declarations(code string, overloads bool) (o outline) {
	topLevel(directive.ReplaceAllString(code, ""), func(scope, head string, body bool) {
		head = cAttribute.ReplaceAllString(head, "")
		function, local := cFunction.FindStringSubmatch(head), cLocal.MatchString(head)
		before, _, _ := strings.Cut(head, "(")
		switch {
		case function != nil && (!strings.Contains(before, "=") || strings.Contains(before, "operator")):
			name := word.FindString(function[1][strings.LastIndexByte(function[1], ':')+1:])
			if body && !overloads {
				o.settles = append(o.settles, name)
			}
			if !body || local {
				return
			}
			if o.offers = append(o.offers, name); overloads && function[1] != "main" {
				name = strings.Join(strings.Fields(head), "")
			}
			o.defines = append(o.defines, scope+name)
		case local, body && !strings.HasSuffix(head, "="):
		default:
			for _, variable := range cVariable.FindAllStringSubmatch(head, -1) {
				if name := "extern " + variable[1]; strings.HasPrefix(head, "extern") {
					o.uses = append(o.uses, name)
				} else {
					o.offers, o.settles = append(o.offers, name), append(o.settles, name)
				}
			}
		}
	})
	return o
}

// outlineJava offers a class as "package name", and uses it so if its package is in sight.
func outlineJava(text []byte) (o outline) {
	code, in := commentOrLiteral.ReplaceAllString(string(text), " "), ""
	if match := javaPackage.FindStringSubmatch(code); match != nil {
		in = match[1]
	}
	topLevel(code, func(_, head string, body bool) {
		if match := javaType.FindStringSubmatch(head); match != nil && body {
			o.defines = append(o.defines, in+" "+match[1])
		}
	})
	o.offers, o.settles, o.starts = o.defines, o.defines, MainClass(text) != ""
	packages := []string{in}
	for _, dotted := range javaDotted.FindAllString(code, -1) {
		parts := strings.Split(dotted, ".")
		for i := 1; i < len(parts); i++ {
			if before := strings.Join(parts[:i], "."); parts[i] == "*" {
				packages = append(packages, before)
			} else {
				o.uses = append(o.uses, before+" "+parts[i])
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(word.FindAllString(code, -1)))) {
		for _, seen := range packages[:min(len(packages), maxPackages)] {
			o.uses = append(o.uses, seen+" "+name)
		}
	}
	return o
}

// maxPackages bounds the imports with a star that are followed.
const maxPackages = 100

// publicClass names the public type of a Java source, or gives "".
func publicClass(text []byte) (name string) {
	topLevel(commentOrLiteral.ReplaceAllString(string(text), " "), func(_, head string, body bool) {
		if match := javaType.FindStringSubmatch(head); match != nil && body && name == "" && slices.Contains(strings.Fields(head), "public") {
			name = match[1]
		}
	})
	return name
}

// MainClass gives the binary name of the first class with a main method in a Java source, or "".
func MainClass(text []byte) string {
	code := commentOrLiteral.ReplaceAllString(string(text), " ")
	var open []string // for each open brace, its class if it has one
	for _, match := range javaOutline.FindAllStringSubmatch(strings.NewReplacer("{", "{ ", "}", "} ").Replace(code), -1) {
		switch {
		case strings.HasSuffix(match[0], "{"):
			open = append(open, match[1])
		case match[0] == "}":
			open = open[:max(len(open)-1, 0)]
		case len(open) > 0 && !slices.Contains(open, ""):
			if in := javaPackage.FindStringSubmatch(code); in != nil {
				return in[1] + "." + strings.Join(open, "$")
			}
			return strings.Join(open, "$")
		}
	}
	return ""
}

func outlineGo(text []byte) (o outline) {
	code := commentOrLiteral.ReplaceAllString(string(text), " ")
	for _, match := range goName.FindAllStringSubmatch(code, -1) {
		if match[1] != "init" && match[1] != "_" {
			o.defines = append(o.defines, match[1])
		}
	}
	o.offers, o.settles = o.defines, o.defines
	o.uses, o.starts = word.FindAllString(code, -1), compiledRun.MatchString(code)
	return o
}

// These are used by code that may load any module, or look for one in any folder.
const anyModule, anyFolder = "*", "/"

// outlineModule is for languages in which a file is used by its name, or by its folder's.
func outlineModule(name string, text []byte, dialect string) (o outline) {
	module := strings.ToLower(stem(name))
	o.offers = []string{module}
	if slices.Contains([]string{"__init__", "index", "mod"}, module) {
		o.offers = append(o.offers, strings.ToLower(path.Base(path.Dir(name))))
	}
	o.settles = o.offers
	code := string(text)
	switch dialect {
	case Python:
		o.starts = pythonMain.MatchString(code)
		if strings.Contains(code, "sys.path") {
			o.uses = append(o.uses, anyFolder)
		}
		loads := pythonLoader.MatchString(code)
		if code = strings.Join(pythonImport.FindAllString(code, -1), " "); loads {
			o.uses = append(o.uses, anyModule)
		}
		if module == "__init__" { // __all__ may list modules
			code = string(text)
		}
	case Rust:
		o.starts = compiledRun.MatchString(code)
	}
	o.uses = append(o.uses, word.FindAllString(strings.ToLower(code), -1)...)
	return o
}
