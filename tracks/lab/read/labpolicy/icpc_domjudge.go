package labpolicy

import (
	"path/filepath"

	"go.yaml.in/yaml/v3"
	"gopkg.in/ini.v1"
)

// scalar is a value from a file that is not YAML.
func (l *loader) scalar(file, key, text string) value {
	return value{l: l, node: &yaml.Node{Kind: yaml.ScalarNode, Value: text}, file: file, path: key}
}

// domjudgeFile reads one of DOMjudge's own files, which marks the package as one of its.
func (p *problem) domjudgeFile(name string) (file string, content []byte, found bool) {
	if file = filepath.Join(p.dir, name); !exists(file) {
		return file, nil, false
	}
	content, err := readFile(file, maxDocumentBytes)
	if err != nil {
		p.at(file).fail("%v", err)
	}
	p.domjudge = true
	return file, p.decoded(file, content), err == nil
}

// domjudgeTimeLimit gives the seconds that DOMjudge's files state, or 0.
func (p *problem) domjudgeTimeLimit() float64 {
	limit := p.at(p.dir)
	if file, content, found := p.domjudgeFile(".timelimit"); found {
		limit = p.scalar(file, "", string(content))
	}
	if file, content, found := p.domjudgeFile("domjudge-problem.ini"); found {
		settings, err := ini.Load(content)
		if err != nil {
			p.at(file).fail("%v", err)
			return 0
		}
		for _, key := range settings.Section("").Keys() {
			switch v := p.scalar(file, key.Name(), key.Value()); key.Name() {
			case "timelimit":
				limit = v
			case "special_run", "special_compare":
				if !v.blank() {
					v.fail("names a program on a DOMjudge server; put a validator in the package")
				}
			case "name", "short-name", "probid", "externalid", "color", "allow_submit", "allow_judge":
			default:
				v.warn("is not used")
			}
		}
	}
	seconds := limit.seconds(0)
	if stated := timeLimit(p.root.get("limits")); seconds > 0 && stated.seconds(seconds) != seconds {
		limit.warn("is not used, since problem.yaml has another time limit")
	}
	return seconds
}
