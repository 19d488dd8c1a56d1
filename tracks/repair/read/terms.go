package read

import (
	"context"

	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// Terms lists the bugs that Submit takes patches for, with those that a tool has and its room for more.
func Terms(_ context.Context, to upload.Target, e upload.Enquiry) ([]upload.Terms, error) {
	scope, err := publish.Value[event.Scope](to.Contest, event.KindScope)
	if err != nil {
		return nil, err
	}
	all := make([]upload.Terms, len(scope.Tasks))
	for i, task := range scope.Tasks {
		patches, err := publish.Value[event.Patches](to.Contest, patchesSlot(task, e.Entrant))
		if err != nil {
			return nil, err
		}
		all[i].Task = task
		if scope.Top > 0 {
			all[i].Quota = &upload.Quota{Limit: scope.Top, Left: max(0, scope.Top-len(patches.Files))}
			patches.Files = patches.Files[:min(len(patches.Files), scope.Top)]
		}
		for _, patch := range patches.Files {
			all[i].Replaceable = append(all[i].Replaceable, patch.Name)
		}
	}
	return all, nil
}
