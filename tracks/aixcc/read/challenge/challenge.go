// Package challenge reads an AIxCC challenge as its authors keep it, and teams'
// folders of PoVs and patches, and states them as a round of one task.
package challenge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const (
	metaDir  = ".aixcc"
	metaFile = metaDir + "/challenge.yaml"
)

// Paths say where a challenge's parts are.
type Paths struct {
	// Source has .aixcc/, and Tooling has projects/NAME/ or is that folder.
	Source, Tooling string
	// Diff, unless empty, is the change of a delta challenge.
	Diff string
	// Apart are folders that are no part of the source, even if they lie in it.
	Apart []string
}

// Challenge has been read and checked. It must be closed.
type Challenge struct {
	// Task is the name of the source's folder.
	Task  string
	Delta bool
	Vulns []Vuln
	// Absent are the vulnerabilities that challenge.yaml lists, and that have no folder.
	Absent []string
	// Warnings are flaws that change no verdict.
	Warnings []string
	// Origin says how a delta challenge's two trees were found.
	Origin string

	title, project string
	// head, base and tooling are folders. Of the first two, one may lie in scratch.
	head, base, tooling string
	scratch             *scratch.Folder
	apart               []fs.FileInfo
	// listed are project.yaml's sanitizers, or nil if there is no such file.
	listed []string
}

type metadata struct {
	Name      string   `yaml:"name"`
	Project   string   `yaml:"fuzz_tooling_project_name"`
	Type      string   `yaml:"challenge_type"`
	BaseRef   string   `yaml:"base_ref"`
	DeltaRef  string   `yaml:"delta_ref"`
	Vulns     []string `yaml:"vulnerabilities"`
	Harnesses []string `yaml:"harnesses"`
}

var projectName = regexp.MustCompile(`^\w[\w.+-]*$`)

// Recognises reports whether a path is meant as a challenge.
func Recognises(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, metaDir))
	return err == nil
}

// Read reads a challenge, and for a delta challenge works out both of its trees.
func Read(ctx context.Context, paths Paths) (*Challenge, error) {
	if paths.Tooling == "" {
		return nil, publish.Usagef("a challenge needs --tooling DIR, the fuzz tooling that has projects/NAME/")
	}
	source, err := os.OpenRoot(paths.Source)
	if err != nil {
		return nil, fmt.Errorf("a challenge is a folder of source: %w", err)
	}
	defer source.Close()
	c := &Challenge{}
	if c.head, err = filepath.Abs(paths.Source); err != nil {
		return nil, err
	}
	task, err := event.ParseID(filepath.Base(c.head))
	if err != nil {
		return nil, fmt.Errorf("the name of the challenge's folder %w; rename it", err)
	}
	c.Task = string(task)
	meta, err := readMetadata(source)
	if err != nil {
		return nil, err
	}
	c.title, c.project, c.Delta = meta.Name, meta.Project, meta.Type == "delta"
	if paths.Diff != "" && !c.Delta {
		return nil, publish.Usagef("--diff is for a delta challenge, and %s has no `challenge_type: delta`", placeOf(source, metaFile))
	}
	if err := c.readVulns(source, meta); err != nil {
		return nil, err
	}
	if err := c.readTooling(paths.Tooling); err != nil {
		return nil, err
	}
	for _, dir := range append(slices.Clip(paths.Apart), paths.Tooling) {
		if info, err := os.Stat(dir); err == nil {
			c.apart = append(c.apart, info)
		}
	}
	if c.Delta {
		if err := c.split(ctx, meta, paths.Diff); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// Close removes the tree that was made for a delta challenge.
func (c *Challenge) Close() error {
	if c.scratch == nil {
		return nil
	}
	return c.scratch.Remove()
}

func readMetadata(source *os.Root) (meta metadata, err error) {
	if err = readYAML(source, metaFile, &meta); errors.Is(err, fs.ErrNotExist) {
		return meta, fmt.Errorf("%s has no %s; name the top folder of the challenge's source, or write that file, with `fuzz_tooling_project_name: NAME`",
			source.Name(), metaFile)
	} else if err != nil {
		return meta, err
	}
	meta.Project, meta.Type = strings.TrimSpace(meta.Project), word(meta.Type)
	if meta.Type == "" && meta.DeltaRef != "" {
		meta.Type = "delta"
	}
	switch {
	case !projectName.MatchString(meta.Project):
		err = fmt.Errorf("%s: fuzz_tooling_project_name is %.80q; set it to the NAME of the tooling's projects/NAME/", placeOf(source, metaFile), meta.Project)
	case !slices.Contains([]string{"", "full", "delta"}, meta.Type):
		err = fmt.Errorf("%s: challenge_type is %.80q; set it to full or delta", placeOf(source, metaFile), meta.Type)
	}
	return meta, err
}
