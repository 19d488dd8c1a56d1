// Package yamlfile reads users' YAML within limits that bound the memory and time it takes.
package yamlfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// The limits of every document.
const (
	MaxDepth  = 32
	MaxValues = maxExpansion / valueCost

	// maxExpansion bounds a document with its aliases written out. A value costs
	// its length and valueCost.
	maxExpansion = 32 << 20
	valueCost    = 64
)

// The further limits of Unmarshal. The library compares every two keys of a
// mapping, and words an error for each pair that is equal.
const (
	MaxBytes   = 1 << 20
	maxKeys    = 1000
	maxRepeats = 100
)

// LimitError says which limit a document is past. Its Reason reads on from the file's name.
type LimitError struct {
	Line   int
	Reason string
}

func (e *LimitError) Error() string { return fmt.Sprintf("line %d: it %s", e.Line, e.Reason) }

func past(line, limit int, unit string) error {
	return &LimitError{line, fmt.Sprintf("is past the limit of %d %s", limit, unit)}
}

// Parse returns the first document's top value, or nil if there is none. Each
// alias is replaced by its target. The caller bounds the length of text.
func Parse(text []byte) (*yaml.Node, error) {
	if err := countMarks(text); err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	budget := maxExpansion
	if err := resolveAliases(&document, 0, &budget); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}

// Unmarshal decodes a small file of settings.
func Unmarshal(text []byte, into any) error {
	if len(text) > MaxBytes {
		return past(1, MaxBytes>>20, "MiB")
	}
	root, err := Parse(text)
	if root == nil {
		return err
	}
	if err := checkKeys(root, new(int)); err != nil {
		return err
	}
	return root.Decode(into)
}

// countMarks looks before the parser does, which takes 200 bytes for each value
// and cannot be stopped. No value is without one of these marks near it.
func countMarks(text []byte) error {
	line, marks := 1, 0
	for i, c := range text {
		switch c {
		case '\n':
			line++
		case ',', '[', '{':
			marks++
		case '-', ':', '?':
			if i+1 < len(text) && (text[i+1] <= ' ' || text[i+1] > '~') { // it may be a space or a line break
				marks++
			}
		}
		if marks > MaxValues {
			return past(line, MaxValues, `values, counting every comma, opening bracket, "- " and ": "; keep long data in files of its own`)
		}
	}
	return nil
}

// resolveAliases visits a target once for each use, so a bomb runs out of
// budget and a cycle out of depth.
func resolveAliases(node *yaml.Node, depth int, budget *int) error {
	if *budget -= valueCost + len(node.Value); *budget < 0 {
		return past(node.Line, maxExpansion>>20, "MiB, with its aliases written out")
	}
	if depth > MaxDepth {
		return past(node.Line, MaxDepth, "levels of nesting")
	}
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		if err := resolveAliases(node.Content[i], depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

func checkKeys(node *yaml.Node, repeats *int) error {
	if node.Kind == yaml.MappingNode {
		if len(node.Content) > 2*maxKeys {
			return past(node.Line, maxKeys, "keys in one mapping")
		}
		keys := map[string]bool{}
		for i := 0; i < len(node.Content); i += 2 {
			keys[node.Content[i].Value] = true
		}
		if *repeats += len(node.Content)/2 - len(keys); *repeats > maxRepeats {
			return past(node.Line, maxRepeats, "repeated keys")
		}
	}
	for _, child := range node.Content {
		if err := checkKeys(child, repeats); err != nil {
			return err
		}
	}
	return nil
}
