package api

import (
	"context"
	"fmt"

	"github.com/scoreline/scoreline/internal/organiser"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

// contestSettings says what is in force, and what an organiser may choose.
type contestSettings struct {
	Visibility string `json:"visibility"`
	FreezeAt   int64  `json:"freeze_at,omitzero"`
	Shown      string `json:"shown"`
	// Promoted lists the runs that were made the shown one, the current one last.
	Promoted []string     `json:"promoted"`
	Rules    []ruleChoice `json:"rules"`
	Verdicts settable     `json:"verdicts"`
}

// ruleChoice is a grading.Rule, with the value that main has.
type ruleChoice struct {
	Name    string   `json:"name"`
	Value   string   `json:"value"`
	Values  []string `json:"values"`
	List    bool     `json:"list,omitzero"`
	Count   bool     `json:"count,omitzero"`
	Shared  bool     `json:"shared,omitzero"`
	Meaning string   `json:"meaning"`
}

// settable is a grading.Settable: the verdicts that an override can set.
type settable struct {
	Submission []string            `json:"submission,omitempty"`
	Kinds      map[string][]string `json:"kinds,omitempty"`
	Test       []string            `json:"test,omitempty"`
	Pair       []string            `json:"pair,omitempty"`
}

func (s *Server) settingsRoutes() []route.Route {
	const path = route.ContestPath + "/settings"
	return []route.Route{
		{Pattern: "GET " + path, Summary: "Get the settings, and the choices for each", Gives: contestSettings{}, Handle: s.settings},
		{Pattern: "PATCH " + path, Summary: "Change settings, by the keys of `contests set`", Reads: map[string]scalar{}, Gives: outcome{}, Handle: s.set},
	}
}

func (s *Server) settings(c *route.Call) error {
	var answer contestSettings
	err := s.Publish(c.Ctx, c.Request.PathValue("contest"), "", func(contest *publish.Contest) error {
		spec, settings := contest.View.Track(), contest.View.Settings()
		answer = contestSettings{
			Visibility: "public", FreezeAt: settings.FreezeAt, Shown: contest.View.Shown(), Promoted: settings.Promoted, Verdicts: settable(spec.Settable),
		}
		if settings.Private || spec.Personal && !settings.Public {
			answer.Visibility = "private"
		}
		plan, err := contest.View.Plan(schemas.MainRun)
		for _, rule := range spec.Rules {
			answer.Rules = append(answer.Rules, ruleChoice{
				Name: rule.Name, Value: plan.Rules[rule.Name], Values: rule.Values, List: rule.List, Count: rule.Count, Shared: rule.Shared, Meaning: rule.Meaning,
			})
		}
		return err
	})
	return c.JSON(answer, err)
}

func (s *Server) set(c *route.Call) error {
	var body map[string]scalar
	if err := c.ReadJSON(&body); err != nil {
		return err
	}
	if len(body) == 0 {
		return publish.Usagef("name a setting, such as visibility, freeze or a rule")
	}
	var result organiser.SettingsResult
	graded, err := s.change(c, func(ctx context.Context, contest string) (what string, err error) {
		values := texts(body)
		result, err = organiser.Set(ctx, s.Pipeline, s.Host, s.config.Tracks, organiser.SettingsRequest{Contest: contest, Values: values})
		return "set " + spell(values), err
	})
	answer := outcome{Graded: graded}
	if result.New {
		answer.Warnings = append(answer.Warnings, "There is no such contest yet, so these settings are for when there is.")
	}
	for _, rule := range result.Kept {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("The leaderboard shows the run %s, which keeps %s.", result.Shown, rule))
	}
	return c.JSON(answer, err)
}
