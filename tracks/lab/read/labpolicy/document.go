package labpolicy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/internal/format/yamlfile"
)

const maxDocumentBytes = 8 << 20

// document reads a YAML or JSON file. After a fault it is empty.
func (l *loader) document(file string) value {
	text, err := readFile(file, maxDocumentBytes)
	if err != nil {
		l.at(file).fail("%v", err)
		return l.at(file)
	}
	if isJSON(file) {
		return l.parse(file, text, parseJSON)
	}
	return l.parse(file, text, parseYAML)
}

// optionalDocument is empty if there is no such file.
func (l *loader) optionalDocument(file string) value {
	if !exists(file) {
		return l.at(file)
	}
	return l.document(file)
}

// A parser's int is the line of its error, if the error does not say.
type parser func(text []byte) (*yaml.Node, int, error)

func (l *loader) parse(name string, raw []byte, parse parser) value {
	root := l.at(name)
	if len(raw) > maxDocumentBytes {
		root.fail("%v", tooLarge(maxDocumentBytes))
		return root
	}
	content, err := text.Decode(raw)
	if err == nil {
		root.node, root.line, err = parse(content)
	}
	if err != nil {
		root.fail("%v", err)
		return l.at(name)
	}
	return root
}

func parseYAML(text []byte) (*yaml.Node, int, error) {
	node, err := yamlfile.Parse(text)
	if limit, ok := errors.AsType[*yamlfile.LimitError](err); ok {
		return nil, limit.Line, errors.New(limit.Reason)
	} else if err != nil {
		return nil, 0, errors.New("is not YAML: " + strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return node, 1, nil
}

// parseJSON gives the same nodes as parseYAML, which would misread some JSON escapes.
func parseJSON(text []byte) (*yaml.Node, int, error) {
	r := jsonReader{text: text, line: 1, decoder: jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true))}
	node, err := r.value()
	if err == nil {
		if _, err = r.decoder.ReadToken(); errors.Is(err, io.EOF) {
			return node, 1, nil
		}
		r.advance(r.decoder.InputOffset())
		return nil, r.line, errors.New("is not JSON: there is more text after the task")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		r.advance(syntax.ByteOffset)
		err = fmt.Errorf("is not JSON: %w", syntax.Err)
	} else if errors.Is(err, io.EOF) {
		err = errors.New("is empty")
	}
	return nil, r.line, err
}

type jsonReader struct {
	decoder      *jsontext.Decoder
	text         []byte
	offset       int64
	line, values int
}

func (r *jsonReader) advance(offset int64) {
	offset = min(max(offset, r.offset), int64(len(r.text)))
	r.line += bytes.Count(r.text[r.offset:offset], []byte("\n"))
	r.offset = offset
}

func (r *jsonReader) value() (*yaml.Node, error) {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	r.advance(r.decoder.InputOffset())
	if r.decoder.StackDepth() > yamlfile.MaxDepth {
		return nil, fmt.Errorf("is past the limit of %d levels of nesting", yamlfile.MaxDepth)
	}
	if r.values++; r.values > yamlfile.MaxValues {
		return nil, fmt.Errorf("is past the limit of %d values", yamlfile.MaxValues)
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: r.line}
	switch token.Kind() {
	case '{':
		node.Kind = yaml.MappingNode
	case '[':
		node.Kind = yaml.SequenceNode
	case 'n':
		node.Tag = "!!null"
		return node, nil
	default:
		node.Value = token.String()
		return node, nil
	}
	for r.decoder.PeekKind() != '}' && r.decoder.PeekKind() != ']' {
		child, err := r.value()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = r.decoder.ReadToken()
	return node, err
}
