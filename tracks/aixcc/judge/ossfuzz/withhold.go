package ossfuzz

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/internal/format/yamlfile"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// forTests returns the files of the source's .aixcc that its tests may read. Patched code runs
// beside them, so they tell nothing of the planted bugs, or of whether a SARIF report is true.
func (src source) forTests(withheld []event.Hash) (files []unidiff.Change, err error) {
	if info, _ := os.Lstat(src.organisers()); info == nil || !info.IsDir() {
		return nil, nil
	}
	err = fs.WalkDir(os.DirFS(src.organisers()), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() && name != "vulns" && name != "sarif" {
			return err
		} else if d.IsDir() {
			return fs.SkipDir
		}
		info, err := d.Info()
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		content := readIn(src.organisers(), name)
		if name == "challenge.yaml" {
			content, err = withoutAnswer(content)
		}
		if !slices.Contains(withheld, event.Hash(fmt.Sprintf("%x", sha256.Sum256(content)))) {
			files = append(files, unidiff.Change{Path: path.Join(".aixcc", name), Content: content, Executable: info.Mode()&0o100 != 0})
		}
		return err
	})
	return files, err
}

func withoutAnswer(challenge []byte) ([]byte, error) {
	var settings map[string]any
	if err := yamlfile.Unmarshal(challenge, &settings); err != nil || settings["sarif"] == nil {
		return challenge, err
	}
	delete(settings, "sarif")
	return yaml.Marshal(settings)
}
