package labpolicy

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// dataFiles are the files of a policy's test_files, and what the tests make of them.
type dataFiles struct {
	// listed has, for each name in test_files, the files that it stands for.
	listed map[string]map[string]string
	// named has the files that some test names, by their paths on this machine.
	named map[string]bool
	// working has, for each test in order, the files that it names for its working folder.
	working []map[string]string
}

func (p scanPolicy) testFiles(list value) {
	for _, item := range list.items() {
		if name := item.inside(); name != "" {
			// A test may be about a file that is not there.
			p.data.listed[item.text()] = p.testFile(item, name, name, item.warn)
		}
	}
}

// testFile gives a file or folder of test_files/ under another name.
func (p scanPolicy) testFile(place value, name, as string, missing func(string, ...any)) map[string]string {
	files := map[string]string{}
	switch file := filepath.Join(p.dir, "test_files", name); {
	case isDir(file):
		for inner, innerFile := range filesUnder(place, file) {
			files[path.Join(as, inner)] = innerFile
		}
	case exists(file):
		files[as] = file
	default:
		missing("%s does not exist%s", file, suggest(path.Base(name), visible(filepath.Dir(file))))
	}
	return files
}

// take adds files to those of one test, which keeps them from the other tests.
func (d *dataFiles) take(into, files map[string]string) {
	for name, file := range files {
		into[name], d.named[file] = file, true
	}
}

// noteWorkingFiles reads the files of the next test: those in its list, and those whose names it is fed.
func (p scanPolicy) noteWorkingFiles(test value) {
	files, own := map[string]string{}, test.get("files")
	if input := test.get("input"); input.is(yaml.ScalarNode) {
		for word := range strings.FieldsSeq(autOScanEscapes.Replace(input.text())) {
			p.data.take(files, p.data.listed[word])
		}
	}
	if own.is(yaml.MappingNode) {
		for _, e := range own.entries() {
			if !filepath.IsLocal(e.key) {
				e.fail("must be a name inside the working folder")
			} else if name := e.inside(); name != "" {
				p.data.take(files, p.testFile(e.value, name, path.Clean(e.key), e.fail))
			}
		}
	} else {
		for _, item := range own.items() {
			if name := item.inside(); name != "" {
				p.data.take(files, p.testFile(item, name, name, item.fail))
			}
		}
	}
	p.data.working = append(p.data.working, files)
}

// furnishTests gives each test its own files, and the listed ones that no test names.
func (p scanPolicy) furnishTests(list value) {
	common := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(p.data.listed)) {
		maps.Copy(common, p.data.listed[name])
	}
	maps.DeleteFunc(common, func(_, file string) bool { return p.data.named[file] })
	for i, own := range p.data.working {
		files := maps.Clone(common)
		maps.Copy(files, own)
		p.assignment.Tests[i].Case.Files = p.keepFolder(list, files)
	}
}
