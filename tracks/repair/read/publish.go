package read

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

func patchesSlot(task, tool string) string { return fmt.Sprintf("patches/%q/%q", task, tool) }

func patchesFact(task, tool string, patches event.Patches) (schemas.Fact, error) {
	fact, err := publish.Fact(event.KindPatches, patches)
	fact.Task, fact.Entrant, fact.Slot = task, tool, patchesSlot(task, tool)
	return fact, err
}

// Publish replaces what was listed for each of these tools and the picked bugs. Other tools
// keep theirs. It counts the patches that stay because they were handed in.
func (p *Patches) Publish(ctx context.Context, contest *publish.Contest, blobs *blob.Store) (kept int, err error) {
	var facts []schemas.Fact
	tools := p.Tools()
	for _, task := range slices.Sorted(maps.Keys(p.picked)) {
		for _, tool := range tools {
			candidates := p.byTool[tool][task]
			if _, had := contest.Current(patchesSlot(task, tool)); !had && len(candidates) == 0 {
				continue
			}
			held, err := publish.Value[event.Patches](contest, patchesSlot(task, tool))
			if err != nil {
				return 0, err
			}
			var listed []event.Patch
			for _, c := range candidates {
				hash, err := c.store(ctx, blobs)
				if err != nil {
					return 0, err
				}
				listed = append(listed, event.Patch{Name: c.name, Blob: hash, Listed: true})
			}
			files, handedIn := relist(held.Files, listed)
			fact, err := patchesFact(task, tool, event.Patches{Files: files})
			if err != nil {
				return 0, err
			}
			facts, kept = append(facts, fact), kept+handedIn
		}
	}
	return kept, contest.Publish(ctx, facts...)
}

// relist returns the listed patches, with those that were handed in under their old names and at their old places.
func relist(held, listed []event.Patch) (files []event.Patch, handedIn int) {
	stays := func(old event.Patch) bool {
		return !old.Listed && !slices.Contains(listed, event.Patch{Name: old.Name, Blob: old.Blob, Listed: true})
	}
	staying := slices.DeleteFunc(slices.Clone(held), func(old event.Patch) bool { return !stays(old) })
	for _, patch := range listed {
		name, _ := freeName(slices.Concat(staying, files), patch.Name, "")
		if !slices.ContainsFunc(staying, func(old event.Patch) bool { return old.Replaces == patch.Blob }) {
			files = append(files, event.Patch{Name: name, Blob: patch.Blob, Listed: true})
		}
	}
	for i, old := range held {
		if stays(old) {
			files = slices.Insert(files, min(i, len(files)), old)
		}
	}
	return files, len(staying)
}

// freeName numbers a name, as in fix-2.diff, until no patch has it, or the one that has it is this blob.
func freeName(files []event.Patch, name, hash string) (free string, repeat bool) {
	free, ext := name, path.Ext(name)
	for n := 2; ; n++ {
		if at := indexOf(files, free); at < 0 || files[at].Blob == hash {
			return free, at >= 0
		}
		free = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, ext), n, ext)
	}
}

func indexOf(files []event.Patch, name string) int {
	return slices.IndexFunc(files, func(p event.Patch) bool { return p.Name == name })
}

func (c candidate) store(ctx context.Context, blobs *blob.Store) (string, error) {
	if c.path != "" {
		return blobs.PutFile(ctx, c.path)
	}
	return blobs.PutBytes(ctx, []byte(c.text))
}

// HandIn is one patch that a tool hands in.
type HandIn struct {
	Task, Tool, Name string
	Content          []byte
	// Replace puts it in place of the tool's patch of that Name, if there is one.
	Replace bool
}

// Submit publishes a patch after those that the tool has for the task, and returns
// the name that it goes by. Calls for one tool and task must not overlap.
func Submit(ctx context.Context, contest *publish.Contest, blobs *blob.Store, h HandIn) (name string, err error) {
	if err := checkPatch(h.Tool, h.Name, int64(len(h.Content))); err != nil {
		return "", publish.Refusef("%w", err)
	}
	scope, err := publish.Value[event.Scope](contest, event.KindScope)
	if err != nil {
		return "", err
	}
	if !slices.Contains(scope.Tasks, h.Task) {
		return "", publish.Refusef("the contest %q has no bug %q", contest.Name(), h.Task)
	}
	patches, err := publish.Value[event.Patches](contest, patchesSlot(h.Task, h.Tool))
	if err != nil {
		return "", err
	}
	hash, err := blobs.PutBytes(ctx, h.Content)
	if err != nil {
		return "", err
	}
	var at int
	if patches.Files, at = place(patches.Files, event.Patch{Name: h.Name, Blob: hash}, h.Replace); scope.Top > 0 && at >= scope.Top {
		return "", publish.Refusef("only a tool's first %d patches for a bug count; to replace one, reuse its file name with --replace (in the API, replace=true)", scope.Top)
	}
	name = patches.Files[at].Name
	if err := checkPatch(h.Tool, name, 0); err != nil {
		return "", publish.Refusef("%w", err)
	}
	fact, err := patchesFact(h.Task, h.Tool, patches)
	if err != nil {
		return "", err
	}
	return name, contest.Publish(ctx, fact)
}

// place adds a patch that was handed in, unless it is a repeat, and returns its index.
func place(files []event.Patch, patch event.Patch, replace bool) ([]event.Patch, int) {
	if at := indexOf(files, patch.Name); replace && at >= 0 && files[at].Blob != patch.Blob {
		if patch.Replaces = files[at].Replaces; files[at].Listed {
			patch.Replaces = files[at].Blob
		}
		files[at] = patch
		return files, at
	}
	var repeat bool
	if patch.Name, repeat = freeName(files, patch.Name, patch.Blob); !repeat {
		files = append(files, patch)
	}
	return files, indexOf(files, patch.Name)
}
