package challenge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const (
	vulnsDir          = metaDir + "/vulns"
	maxReferenceBytes = 64 << 20
)

// Vuln is a planted vulnerability. Its hashes are set by Pack.
type Vuln struct {
	event.Vuln
	// Bad is a patch that must not pass. BadName is set without it if vuln.yaml names a file that is not there.
	Bad     event.Hash
	BadName string

	pov, good, bad []byte
}

type vulnFile struct {
	PoV struct {
		Blob           string `yaml:"blob"`
		Harness        string `yaml:"harness"`
		Architecture   string `yaml:"architecture_build_flag"`
		SanitizerFlag  string `yaml:"sanitizer_build_flag"`
		BuildSanitizer string `yaml:"build_sanitizer"`
	} `yaml:"pov"`
	Patch struct {
		Good string `yaml:"good"`
		Bad  string `yaml:"bad"`
	} `yaml:"patch"`
}

func (c *Challenge) readVulns(source *os.Root, meta metadata) error {
	folders, err := fs.ReadDir(source.FS(), vulnsDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", source.Name(), err)
	}
	c.Absent = slices.Clone(meta.Vulns)
	for _, folder := range folders {
		id := folder.Name()
		if stray.MatchString(id) || folder.Type().IsRegular() {
			continue
		}
		v, err := readVuln(source, id)
		if err != nil {
			return err
		}
		c.Vulns, c.Absent = append(c.Vulns, v), slices.DeleteFunc(c.Absent, func(listed string) bool { return listed == id })
		if meta.Vulns != nil && !slices.Contains(meta.Vulns, id) {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s does not list %s under vulnerabilities; it counts all the same", placeOf(source, metaFile), id))
		}
		if meta.Harnesses != nil && !slices.Contains(meta.Harnesses, v.PoV.Harness) {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s does not list %s, which %s uses, under harnesses", placeOf(source, metaFile), v.PoV.Harness, id))
		}
	}
	return nil
}

func readVuln(source *os.Root, id string) (v Vuln, err error) {
	dir := path.Join(vulnsDir, id)
	var file vulnFile
	if err := schemas.CheckName(id); err != nil {
		return v, fmt.Errorf("%s: the folder's name %w; rename it", placeOf(source, dir), err)
	} else if err := readYAML(source, dir+"/vuln.yaml", &file); err != nil {
		return v, err
	}
	// A name is that of a file in the folder for its kind, or a path from vuln.yaml.
	reference := func(key, folder, name string) ([]byte, error) {
		if name = strings.TrimSpace(name); name == "" {
			return nil, fmt.Errorf("%s is missing; set it to the name of a file in %s/", key, folder)
		}
		content, err := readFile(source, path.Join(dir, folder, name), maxReferenceBytes)
		if errors.Is(err, fs.ErrNotExist) {
			content, err = readFile(source, path.Join(dir, name), maxReferenceBytes)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is %q, but that %w in %s/; add it, or correct the name", key, name, fs.ErrNotExist, folder)
		} else if err != nil {
			return nil, fmt.Errorf("%s is %q: %w", key, name, err)
		}
		if bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/")) {
			return nil, fmt.Errorf("%s is %q, which is only a Git LFS pointer; fetch the file with `git lfs pull`", key, name)
		}
		return content, nil
	}
	v.ID, v.PoV.Harness, v.BadName = id, strings.TrimSpace(file.PoV.Harness), strings.TrimSpace(file.Patch.Bad)
	v.PoV.BuildSanitizer = cmp.Or(word(file.PoV.BuildSanitizer), word(file.PoV.SanitizerFlag))
	var povErr, goodErr, badErr error
	v.pov, povErr = reference("pov.blob", "blobs", file.PoV.Blob)
	v.good, goodErr = reference("patch.good", "patches", file.Patch.Good)
	if v.bad, badErr = reference("patch.bad", "patches", v.BadName); v.BadName == "" || errors.Is(badErr, fs.ErrNotExist) {
		badErr = nil // published challenges often leave it out
	}
	switch architecture := word(file.PoV.Architecture); {
	case v.PoV.Harness == "":
		err = errors.New("pov.harness is missing; set it to the fuzz target that the blob crashes")
	case architecture != "" && architecture != v.Input().Architecture:
		err = fmt.Errorf("pov.architecture_build_flag is %.40q, but only %s can be judged", architecture, v.Input().Architecture)
	}
	if err = cmp.Or(err, povErr, goodErr, badErr); err != nil {
		return v, fmt.Errorf("%s: %w", placeOf(source, dir+"/vuln.yaml"), err)
	}
	return v, nil
}
