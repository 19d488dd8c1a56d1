package repair

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/deployment"
	"github.com/scoreline/scoreline/internal/deployment/lookup"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
	"github.com/scoreline/scoreline/tracks/repair/read"
)

// writeReports writes the SWE-bench harness's summary for each tool. With several, a file's name has its tool's.
func writeReports(ctx context.Context, h host.Host, p *deployment.Pipeline, contest, file string, bugs []read.Task, tools []string) error {
	selection := lookup.Selection{Contest: contest, Run: schemas.MainRun}
	standings, tasks, err := selection.Load(ctx, p)
	if err != nil {
		return err
	}
	if len(tools) == 0 {
		for _, entry := range standings.Entries {
			tools = append(tools, entry.Entrant)
		}
	}
	if len(tools) == 0 {
		return fmt.Errorf("--report: the contest has no predictions, so %s was not written", file)
	}
	for _, tool := range tools {
		name := file
		if extension := filepath.Ext(file); len(tools) > 1 {
			name = strings.TrimSuffix(file, extension) + "." + url.PathEscape(strings.ReplaceAll(tool, "/", "__")) + extension
		}
		content, err := json.MarshalIndent(summarise(tasks, bugs, tool), "", "    ")
		if err != nil {
			return err
		}
		if err := os.WriteFile(name, append(content, '\n'), 0o644); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
		h.Tell("Wrote the report on %s to %s", tool, name)
	}
	return nil
}

// summarise has the keys of the harness's report, of schema version 2.
func summarise(tasks []schemas.TaskResults, bugs []read.Task, tool string) map[string]any {
	sheets := map[string][]schemas.Submission{}
	for _, task := range tasks {
		for _, sheet := range task.Sheets {
			if sheet.Entrant == tool {
				sheets[sheet.Task] = append(sheets[sheet.Task], sheet.Submissions...)
			}
		}
	}
	ids, reasons := map[string][]string{}, map[string]string{}
	for _, bug := range bugs {
		lists, reason := listsOf(sheets[bug.ID])
		for _, list := range lists {
			ids[list] = append(ids[list], bug.ID)
		}
		if reason != "" {
			reasons[bug.ID] = reason
		}
	}
	summary := map[string]any{"schema_version": 2, "total_instances": len(bugs), "failure_reasons": reasons}
	for list := range strings.FieldsSeq("submitted completed incomplete resolved unresolved empty_patch error infra_failure ambiguous_failure") {
		slices.Sort(ids[list])
		summary[list+"_ids"] = append([]string{}, ids[list]...)
		if list != "incomplete" {
			summary[list+"_instances"] = len(ids[list])
		}
	}
	return summary
}

// listsOf names the report's lists that a bug is in, by the best of a tool's patches for it.
func listsOf(patches []schemas.Submission) (lists []string, reason string) {
	find := func(verdicts ...string) int {
		return slices.IndexFunc(patches, func(s schemas.Submission) bool { return slices.Contains(verdicts, s.Verdict) })
	}
	switch unjudged := find(event.BrokenBug, schemas.VerdictPending, schemas.VerdictErrored); {
	case find(event.Correct, event.Plausible) >= 0:
		return []string{"submitted", "completed", "resolved"}, ""
	case unjudged >= 0:
		return []string{"submitted", "error", "infra_failure"}, patches[unjudged].Verdict + ": " + patches[unjudged].Reason
	case find(event.StillFailing, event.BreaksPassing, event.Overfitting, event.DoesNotBuild, event.EditsTests) >= 0:
		return []string{"submitted", "completed", "unresolved"}, ""
	case find(event.DoesNotApply) >= 0:
		return []string{"submitted", "error"}, ""
	case find(event.Empty) >= 0:
		return []string{"submitted", "empty_patch"}, ""
	}
	return []string{"incomplete"}, ""
}
