package aixcc

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/format/text"
	"github.com/scoreline/scoreline/internal/track/host"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/judge/scantron"
)

// rules turns the original pipeline's switches and settings into ours.
func (audit *Audit) rules() map[string]string {
	set := map[string]string{}
	for rule, variable := range map[string]string{"pov-dedup": "POV_DEDUP_PLUGINS", "patch-dedup": "PATCH_DEDUP_PLUGINS"} {
		if value := os.Getenv(variable); value != "" {
			set[rule] = value
		}
	}
	for _, s := range []struct{ name, rule, off, on string }{
		{"disable-pov-validation", "pov-validation", "on", "off"},
		{"skip-scantron-tests", "pair-tests", "run", "skip"},
		{"run-scantron-tests", "pair-tests", "skip", "run"},
		{"rescore-passed", "logged-passed", "trust", "rescore"},
		{"rescore-failed", "logged-failed", "trust", "rescore"},
		{"rescore-errored", "logged-errored", "trust", "rescore"},
	} {
		if on, given := audit.Switches[s.name]; on {
			set[s.rule] = s.on
		} else if given {
			set[s.rule] = s.off
		}
	}
	return set
}

// openObjects returns the organiser's archive, or nil if none is named.
func (audit *Audit) openObjects(ctx context.Context) (*blob.Store, error) {
	audit.Objects = cmp.Or(audit.Objects, os.Getenv("AWS_STORAGE_URI"))
	if audit.Objects == "" {
		return nil, nil
	}
	where := audit.Objects
	if strings.Contains(where, "://") {
		bucket, err := url.Parse(where)
		if err != nil {
			return nil, publish.Usagef("--objects: %w", err)
		}
		if prefix := os.Getenv("STORAGE_PREFIX_OVERRIDE"); prefix != "" {
			bucket.Path = "/" + strings.Trim(prefix, "/")
		}
		where = bucket.String()
	} else if _, err := os.ReadDir(where); err != nil {
		return nil, fmt.Errorf("--objects: %w", err)
	}
	return blob.Open(ctx, where, "")
}

// settings returns the evaluator that the command asks for, or nil if it leaves
// the contest's as it is.
func (s *auditing) settings(ctx context.Context) (*event.Evaluator, error) {
	settings := &event.Evaluator{}
	if version := os.Getenv("SCANTRON_CACHE_VERSION"); version != "1" {
		settings.CacheVersion = version
	}
	var remap map[event.ID]event.ID
	var recompute []event.ID
	if err := cmp.Or(readSetting("CACHE_REMAP_FILEPATH", &remap), readSetting("CACHE_OVERRIDE_FILEPATH", &recompute)); err != nil {
		return nil, err
	}
	for _, id := range recompute {
		s.in.ForceIDs = append(s.in.ForceIDs, string(id), string(cmp.Or(remap[id], id)))
	}
	if err := s.CheckEnvironment(s.Environment); err != nil {
		return nil, err
	}
	switch name := strings.ToLower(s.Evaluator); {
	case !s.OnHost() && name != "" && name != "local":
		return nil, publish.Usagef("--image, --rootfs and --environment own are for the local evaluator, not for --evaluator %s", s.Evaluator)
	case name == "local", !s.OnHost(), name == "" && s.Objects != "" && os.Getenv("SCANTRON_FQDN") == "":
		settings.Kind = event.Local
		return settings, s.findToolchain(ctx, settings)
	case name == "scantron", name == "" && os.Getenv("SCANTRON_FQDN") != "":
		settings.Kind, settings.TaskIDs = event.Scantron, remap
		if !s.Evaluates() { // another process may hold the credentials
			return settings, nil
		}
		return settings, scantron.CheckEnvironment()
	case name == "none":
		return settings, nil
	case name == "":
		return nil, nil
	}
	return nil, publish.Usagef("--evaluator must be local, scantron or none, not %q", s.Evaluator)
}

func (s *auditing) findToolchain(ctx context.Context, settings *event.Evaluator) (err error) {
	if s.env, err = s.OpenEnvironment(ctx, s.Environment); err != nil {
		return err
	}
	defer s.env.Close()
	settings.Toolchain, err = toolchainOf(ctx, s.env)
	return err
}

// readSetting decodes the JSON file that an environment variable names, if any.
func readSetting(variable string, into any) error {
	path := os.Getenv(variable)
	if path == "" {
		return nil
	}
	content, err := os.ReadFile(path)
	if err == nil {
		err = schemas.Unmarshal(bytes.ToValidUTF8(text.TrimMark(content), []byte("\uFFFD")), into)
	}
	if err != nil {
		return fmt.Errorf("%s=%s: %w", variable, path, err)
	}
	return nil
}

// chooseEvaluator is the setting of `contests set`.
func chooseEvaluator(ctx context.Context, h host.Host, name string) (schemas.Fact, error) {
	h.PublishOnly = true
	chosen, err := (&auditing{Host: h, Audit: Audit{Evaluator: cmp.Or(name, "none")}, in: &host.Batch{}}).settings(ctx)
	if err != nil {
		return schemas.Fact{}, err
	}
	fact, err := publish.Fact(event.KindEvaluator, chosen)
	fact.Slot = event.KindEvaluator
	return fact, err
}
