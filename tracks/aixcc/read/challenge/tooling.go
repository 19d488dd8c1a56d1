package challenge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	address   = "address"
	undefined = "undefined"
	memory    = "memory"
)

// readTooling finds the project's folder, and the sanitizers that it lists.
func (c *Challenge) readTooling(dir string) error {
	if _, err := os.ReadDir(dir); err != nil {
		return fmt.Errorf("--tooling: %w", err)
	}
	candidates := []string{filepath.Join(dir, "projects", c.project), filepath.Join(dir, c.project), dir}
	found := slices.IndexFunc(candidates, func(project string) bool {
		return exists(filepath.Join(project, "build.sh")) || exists(filepath.Join(project, "Dockerfile"))
	})
	if found < 0 {
		return fmt.Errorf("%s has no build.sh or Dockerfile; pass the tooling of this challenge as --tooling, or correct fuzz_tooling_project_name in %s",
			candidates[0], metaFile)
	}
	c.tooling = candidates[found]
	project, err := os.OpenRoot(c.tooling)
	if err != nil {
		return err
	}
	defer project.Close()
	var settings struct {
		Sanitizers []yaml.Node `yaml:"sanitizers"`
	}
	if err := readYAML(project, "project.yaml", &settings); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, item := range settings.Sanitizers {
		if item.Kind == yaml.MappingNode && len(item.Content) > 0 { // a name, with its options
			item = *item.Content[0]
		}
		var name string
		if item.Decode(&name) != nil || word(name) == "" {
			return fmt.Errorf("%s: line %d: a sanitizer must be a name, such as address", placeOf(project, "project.yaml"), item.Line)
		}
		c.listed = append(c.listed, word(name))
	}
	if c.listed == nil {
		c.listed = []string{address, undefined}
	}
	return nil
}

// sanitizers are those to try, in order, with a PoV that names none.
func (c *Challenge) sanitizers() []string {
	wanted := []string{address}
	for _, v := range c.Vulns {
		wanted = append(wanted, v.Input().Sanitizer)
	}
	if c.listed != nil {
		wanted = append(wanted, undefined)
	}
	var chosen []string
	for _, name := range wanted {
		if !slices.Contains(chosen, name) && (c.listed == nil || slices.Contains(c.listed, name)) {
			chosen = append(chosen, name)
		}
	}
	if chosen == nil {
		return c.listed[:1]
	}
	return chosen
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
