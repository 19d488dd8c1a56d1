package setup

import (
	"context"
	"fmt"
	"strings"

	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// listUnitTests adds to an assignment the unit tests that the instructor's files hold.
func listUnitTests(ctx context.Context, c *host.Checking, policy *labpolicy.Policy, a *event.Assignment) error {
	if _, err := policy.Pack(ctx, c.Blobs); err != nil {
		return err
	}
	job := event.ListJob{Recipe: a.Recipe, Suite: a.Suite, Named: policy.Units.Named}
	if len(policy.References) > 0 {
		reference, err := read.Pack(ctx, c.Blobs, policy.References[0].Path, a.Recipe)
		if err != nil {
			return err
		}
		job.Reference = reference.Source
	}
	var listing event.Listing
	if err := c.Evaluate(ctx, event.JobListUnits, fmt.Sprintf("listing the unit tests of %s", policy.Name), job, &listing); err != nil {
		return err
	}
	if len(listing.Omitted) > 0 {
		c.Warn("these tests are marked to be skipped or to fail, so they are left out: %s", strings.Join(listing.Omitted, ", "))
	}
	if len(listing.Suite.Modules) > 0 && job.Reference == "" {
		c.Tell("The tests import these from each student's work: %s", strings.Join(listing.Suite.Modules, ", "))
	}
	return policy.Units.Add(a, listing)
}

// tryUnitTests runs them on a reference solution, and fills in their outcomes.
func tryUnitTests(ctx context.Context, c *host.Checking, name, source string, a event.Assignment, outcomes []event.Outcome) error {
	if a.Recipe.Framework == "" {
		return nil
	}
	var outcome event.UnitOutcome
	err := c.Evaluate(ctx, event.JobUnits, name+", unit tests", a.UnitJob(source), &outcome)
	for i, test := range a.Tests {
		if result := outcome.Tests[test.Name]; test.Unit != nil {
			outcomes[i] = event.Outcome{Verdict: result.Verdict, Reason: result.Reason}
		}
	}
	return err
}
