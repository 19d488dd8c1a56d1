package read

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// MaxPatchBytes bounds one patch.
const MaxPatchBytes = 16 << 20

// Patches is what some tools offer for a benchmark's picked bugs.
type Patches struct {
	// Count is how many there are, OtherBugs how many more are for bugs that were
	// not picked, and Junk how many files are plainly no patches.
	Count, OtherBugs, Junk int
	// Problems are the patches that were left out.
	Problems publish.Problems
	// Blank are the predictions that have no patch.
	Blank publish.Problems

	picked map[string]bool
	// byTool has an entry for every tool that was seen, even with no patch.
	byTool map[string]map[string][]candidate
}

// candidate is a file on this machine or, without a path, a text.
type candidate struct{ name, path, text string }

// gold, in place of a file, stands for a data set's own patches, and is their tool.
const gold = "gold"

// ReadPatches reads folders of <tool>/<subject>/<bug_id>/*, and SWE-bench predictions files.
func (b *Benchmark) ReadPatches(sources ...string) (*Patches, error) {
	p := &Patches{picked: map[string]bool{}, byTool: map[string]map[string][]candidate{}}
	for _, e := range b.picked {
		p.picked[e.task] = true
	}
	for i, source := range sources {
		if slices.Contains(sources[:i], source) {
			continue
		}
		before := p.Count + p.OtherBugs
		if err := p.read(source, b); err != nil {
			return nil, err
		}
		if p.Count+p.OtherBugs == before && len(sources) > 1 {
			p.Problems.Add(source, errors.New("it has no usable patch"))
		}
	}
	if len(sources) > 0 && p.Count+p.OtherBugs == 0 {
		return p, fmt.Errorf("found no usable patch in %s; patches lie at <tool>/<subject>/<bug_id>/* in a folder, or in a SWE-bench predictions file%s",
			strings.Join(sources, " or "), p.Problems)
	}
	return p, nil
}

func (p *Patches) read(source string, b *Benchmark) error {
	if source == gold && b.IsDataset() {
		p.addGold(b.entries)
		return nil
	}
	info, err := os.Stat(source)
	if err != nil {
		return fmt.Errorf("read the patches: %w", err)
	} else if info.IsDir() {
		return p.readFolder(source, b.entries)
	}
	return p.readPredictions(source, b)
}

// Tools lists those that were seen.
func (p *Patches) Tools() []string { return slices.Sorted(maps.Keys(p.byTool)) }

func (p *Patches) see(tool string) {
	if p.byTool[tool] == nil && schemas.CheckName(tool) == nil {
		p.byTool[tool] = map[string][]candidate{}
	}
}

func checkPatch(tool, name string, size int64) error {
	if err := schemas.CheckName(tool); err != nil {
		return fmt.Errorf("the tool's name %w", err)
	}
	if err := schemas.CheckName(name); err != nil {
		return fmt.Errorf("the patch's name %w", err)
	}
	if size > MaxPatchBytes {
		return fmt.Errorf("the patch is past the limit of %d MiB", MaxPatchBytes>>20)
	}
	return nil
}

func (p *Patches) add(tool, task string, c candidate, size int64) error {
	if err := checkPatch(tool, c.name, size); err != nil {
		return err
	}
	if p.see(tool); !p.picked[task] {
		p.OtherBugs++
		return nil
	}
	p.Count++
	p.byTool[tool][task] = append(p.byTool[tool][task], c)
	return nil
}

func isJunk(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{"thumbs.db", "desktop.ini", "__macosx", "readme", "readme.md", "readme.txt"}, strings.ToLower(name))
}

// maxDepth ends a loop of linked folders.
const maxDepth = 12

// walk follows links to folders, which is how people gather tools' outputs.
func (p *Patches) walk(root, dir string, visit func(name string, info fs.FileInfo) error) error {
	items, err := os.ReadDir(filepath.Join(root, dir))
	slices.SortFunc(items, func(a, b fs.DirEntry) int { return naturally(a.Name(), b.Name()) })
	for _, item := range items {
		name := path.Join(dir, item.Name())
		info, err := os.Stat(filepath.Join(root, name))
		switch {
		case isJunk(item.Name()):
			p.Junk++
			continue
		case err != nil:
		case info.IsDir() && strings.Count(name, "/") >= maxDepth:
			return fmt.Errorf("%s is past the limit of %d nested folders", name, maxDepth)
		case info.IsDir():
			if dir == "" {
				p.see(name)
			}
			if err := p.walk(root, name, visit); err != nil {
				return err
			}
		case !info.Mode().IsRegular():
			err = errors.New("it is not a regular file")
		case item.Type()&fs.ModeSymlink != 0 && !linksWithin(root, name):
			err = errors.New("it is a link to a file outside the patches' folder")
		default:
			err = visit(name, info)
		}
		if errors.Is(err, fs.ErrPermission) { // to go on would withdraw what it held before
			return fmt.Errorf("%w; let this account read it, or remove it", err)
		} else if err != nil {
			p.Problems.Add(filepath.Join(root, name), err)
		}
	}
	return err
}

func linksWithin(root, name string) bool {
	file, err := os.OpenInRoot(root, name)
	return err == nil && file.Close() == nil
}

func (p *Patches) readFolder(root string, entries []*entry) error {
	byFolder := map[string][]*entry{}
	for _, e := range entries {
		byFolder[e.folder()] = append(byFolder[e.folder()], e)
		if e.task != e.folder() {
			byFolder[e.task] = []*entry{e}
		}
	}
	return p.walk(root, "", func(name string, info fs.FileInfo) error {
		tool, rest, _ := strings.Cut(name, "/")
		folder := path.Dir(rest)
		for folder != "." && byFolder[folder] == nil {
			folder = path.Dir(folder)
		}
		if folder == "." && strings.Count(rest, "/") < 2 {
			return errors.New("it does not lie at <tool>/<subject>/<bug_id>/")
		} else if folder == "." {
			return fmt.Errorf("the benchmark has no bug %s", path.Dir(rest))
		}
		c := candidate{name: strings.TrimPrefix(rest, folder+"/"), path: filepath.Join(root, name)}
		if err := checkPatch(tool, c.name, info.Size()); err != nil {
			return err
		}
		text, err := os.ReadFile(c.path)
		if err != nil {
			return err
		}
		e, err := oneOf(byFolder[folder], text)
		if err != nil {
			return err
		}
		return p.add(tool, e.task, c, info.Size())
	})
}

// oneOf tells bugs that share a folder apart by the source file that a patch names.
func oneOf(bugs []*entry, patch []byte) (*entry, error) {
	named := bugs
	if len(bugs) > 1 {
		named = slices.DeleteFunc(slices.Clone(bugs), func(e *entry) bool {
			return !slices.ContainsFunc(e.sources(), func(name string) bool { return bytes.Contains(patch, []byte(name)) })
		})
	}
	if len(named) != 1 {
		return nil, fmt.Errorf("%d bugs share the name %s; add the id, as in %s", len(bugs), bugs[0].folder(), bugs[0].task)
	}
	return named[0], nil
}

var digits = regexp.MustCompile(`\d+`)

// naturally puts patch2 before patch10.
func naturally(a, b string) int {
	padded := func(name string) string {
		return digits.ReplaceAllStringFunc(name, func(n string) string { return strings.Repeat("0", max(0, 20-len(n))) + n })
	}
	return cmp.Or(cmp.Compare(padded(a), padded(b)), cmp.Compare(a, b))
}
