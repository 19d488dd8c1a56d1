package labpolicy

import (
	"bytes"
	"context"
	"strings"
	"testing/fstest"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/format/text"
)

func (p *problem) readConstants() {
	var pairs []string
	for _, e := range p.root.get("constants").entries() {
		if !e.is(yaml.MappingNode) {
			pairs = append(pairs, "{{"+e.key+"}}", e.text(), "{{"+e.key+".value}}", e.text())
			continue
		}
		pairs = append(pairs, "{{"+e.key+"}}", e.get("value").required())
		for _, variant := range e.entries() {
			e.allow(plainKey(variant.key))
			pairs = append(pairs, "{{"+e.key+"."+variant.key+"}}", variant.text())
		}
	}
	if pairs != nil {
		p.constants = strings.NewReplacer(pairs...)
	}
}

// decoded gives a file's content as UTF-8.
func (p *problem) decoded(file string, raw []byte) []byte {
	content, err := text.Decode(raw)
	if err != nil {
		p.at(file).fail("%v", err)
	}
	return content
}

// filledDocument reads a YAML file in which constants may stand.
func (p *problem) filledDocument(file string) value {
	raw, err := readFile(file, maxDocumentBytes)
	if err != nil || p.constants == nil {
		return p.document(file)
	}
	return p.parse(file, []byte(p.constants.Replace(string(p.decoded(file, raw)))), parseYAML)
}

// keepFilled makes a folder of files with the constants filled in.
func (p *problem) keepFilled(place value, files map[string]string) string {
	if p.constants == nil || len(files) == 0 {
		return p.keepFolder(place, files)
	}
	gathered, err := gather(files)
	folder, _ := gathered.(fstest.MapFS)
	for _, file := range folder {
		file.Data = []byte(p.constants.Replace(string(file.Data)))
	}
	var packed bytes.Buffer
	if err == nil {
		err = tree.Pack(&packed, folder, nil)
	}
	if err != nil {
		place.fail("%v", err)
	}
	return p.keep(packed.Bytes(), func(ctx context.Context, s *blob.Store) (string, error) { return s.PutTree(ctx, folder, nil) })
}
