package benchmark

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/inputs"
	"github.com/scoreline/scoreline/internal/repairevent"
	"github.com/scoreline/scoreline/schemas"
)

func patchesSlot(task, tool string) string { return fmt.Sprintf("patches/%q/%q", task, tool) }

func patchesFact(task, tool string, patches repairevent.Patches) (schemas.Fact, error) {
	fact, err := inputs.Fact(repairevent.KindPatches, patches)
	fact.Task, fact.Entrant, fact.Slot = task, tool, patchesSlot(task, tool)
	return fact, err
}

// Publish replaces what each of these tools had for the picked bugs. Other tools keep theirs.
func (p *Patches) Publish(ctx context.Context, contest *inputs.Contest, blobs *blob.Store) error {
	var facts []schemas.Fact
	tools := slices.Sorted(maps.Keys(p.byTool))
	for _, task := range slices.Sorted(maps.Keys(p.picked)) {
		for _, tool := range tools {
			candidates := p.byTool[tool][task]
			if _, had := contest.Current(patchesSlot(task, tool)); !had && len(candidates) == 0 {
				continue
			}
			var patches repairevent.Patches
			for _, c := range candidates {
				hash, err := c.store(ctx, blobs)
				if err != nil {
					return err
				}
				patches.Files = append(patches.Files, repairevent.Patch{Name: c.name, Blob: hash})
			}
			fact, err := patchesFact(task, tool, patches)
			if err != nil {
				return err
			}
			facts = append(facts, fact)
		}
	}
	return contest.Publish(ctx, facts...)
}

func (c candidate) store(ctx context.Context, blobs *blob.Store) (string, error) {
	if c.path != "" {
		return blobs.PutFile(ctx, c.path)
	}
	return blobs.PutBytes(ctx, []byte(c.text))
}

// Submit publishes one patch after those that the entrant has for the task, or
// in place of the one with the same name. Calls for one entrant and task must not overlap.
func Submit(ctx context.Context, contest *inputs.Contest, blobs *blob.Store, task, entrant, name string, content []byte) error {
	if err := checkPatch(entrant, name, int64(len(content))); err != nil {
		return inputs.Refusef("%w", err)
	}
	scope, err := inputs.Value[repairevent.Scope](contest, repairevent.KindScope)
	if err != nil {
		return err
	}
	if !slices.Contains(scope.Tasks, task) {
		return inputs.Refusef("the contest %q has no bug %q", contest.Name(), task)
	}
	patches, err := inputs.Value[repairevent.Patches](contest, patchesSlot(task, entrant))
	if err != nil {
		return err
	}
	at := slices.IndexFunc(patches.Files, func(p repairevent.Patch) bool { return p.Name == name })
	if at < 0 {
		at, patches.Files = len(patches.Files), append(patches.Files, repairevent.Patch{Name: name})
	}
	if scope.Top > 0 && at >= scope.Top {
		return inputs.Refusef("only a tool's first %d patches for a bug count; reuse a file name to replace one", scope.Top)
	}
	if patches.Files[at].Blob, err = blobs.PutBytes(ctx, content); err != nil {
		return err
	}
	fact, err := patchesFact(task, entrant, patches)
	if err != nil {
		return err
	}
	return contest.Publish(ctx, fact)
}
