package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"github.com/scoreline/scoreline/internal/auditevent"
	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/evaluator/ossfuzz"
	"github.com/scoreline/scoreline/internal/evaluator/scantron"
	"github.com/scoreline/scoreline/schemas"
)

// auditEvaluation holds the flags that say how a round's jobs are run.
type auditEvaluation struct {
	evaluator, objects, rootFS string

	disablePoVValidation, skipTests, runTests    bool
	rescorePassed, rescoreFailed, rescoreErrored bool
}

func (e *auditEvaluation) declare(flags *pflag.FlagSet) {
	flags.StringVar(&e.evaluator, "evaluator", "", "`local|scantron|none` (default: scantron if $SCANTRON_FQDN is set, else local with --objects)")
	flags.StringVar(&e.objects, "objects", "", "folder or s3://bucket/prefix `URL` of the archived files [$AWS_STORAGE_URI]")
	flags.StringVar(&e.rootFS, "rootfs", "", "build inside this unpacked file system `folder`, not with the host's compiler")
	flags.BoolVar(&e.disablePoVValidation, "disable-pov-validation", false, "take every PoV's result from the log")
	flags.BoolVar(&e.skipTests, "skip-scantron-tests", true, "leave the functionality tests out of patch x PoV jobs")
	flags.BoolVar(&e.runTests, "run-scantron-tests", false, "the same as --skip-scantron-tests=false")
	flags.BoolVar(&e.rescorePassed, "rescore-passed", false, "evaluate again the PoVs and patches that the log calls passed")
	flags.BoolVar(&e.rescoreFailed, "rescore-failed", false, "likewise those that it calls failed")
	flags.BoolVar(&e.rescoreErrored, "rescore-errored", false, "likewise those that it calls errored or inconclusive")
}

// rules turns the original pipeline's switches and settings into ours.
func (e *auditEvaluation) rules() map[string]string {
	set := map[string]string{}
	for rule, variable := range map[string]string{"pov-dedup": "POV_DEDUP_PLUGINS", "patch-dedup": "PATCH_DEDUP_PLUGINS"} {
		if value := os.Getenv(variable); value != "" {
			set[rule] = value
		}
	}
	for rule, on := range map[[2]string]bool{
		{"pov-validation", "off"}:     e.disablePoVValidation,
		{"pair-tests", "run"}:         e.runTests || !e.skipTests,
		{"logged-passed", "rescore"}:  e.rescorePassed,
		{"logged-failed", "rescore"}:  e.rescoreFailed,
		{"logged-errored", "rescore"}: e.rescoreErrored,
	} {
		if on {
			set[rule[0]] = rule[1]
		}
	}
	return set
}

// openObjects returns the organiser's archive, or nil if none is named.
func (e *auditEvaluation) openObjects(ctx context.Context) (*blob.Store, error) {
	e.objects = cmp.Or(e.objects, os.Getenv("AWS_STORAGE_URI"))
	if e.objects == "" {
		return nil, nil
	}
	where := e.objects
	if strings.Contains(where, "://") {
		bucket, err := url.Parse(where)
		if err != nil {
			return nil, usagef("--objects: %w", err)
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
func (s *auditScoring) settings(ctx context.Context) (*auditevent.Evaluator, error) {
	settings := &auditevent.Evaluator{}
	if version := os.Getenv("SCANTRON_CACHE_VERSION"); version != "1" {
		settings.CacheVersion = version
	}
	var remap map[auditevent.ID]auditevent.ID
	var recompute []auditevent.ID
	if err := cmp.Or(readSetting("CACHE_REMAP_FILEPATH", &remap), readSetting("CACHE_OVERRIDE_FILEPATH", &recompute)); err != nil {
		return nil, err
	}
	for _, id := range recompute {
		s.forceIDs = append(s.forceIDs, string(id), string(cmp.Or(remap[id], id)))
	}
	switch name := strings.ToLower(s.evaluator); {
	case name == "scantron", name == "" && os.Getenv("SCANTRON_FQDN") != "":
		settings.Kind, settings.TaskIDs = auditevent.Scantron, remap
		if s.noWait || s.config.OnlyWait { // another process may hold the credentials
			return settings, nil
		}
		return settings, scantron.CheckEnvironment()
	case name == "local", name == "" && s.objects != "":
		settings.Kind = auditevent.Local
		return settings, s.findToolchain(ctx, settings)
	case name == "none":
		return settings, nil
	case name == "":
		return nil, nil
	}
	return nil, usagef("--evaluator must be local, scantron or none, not %q", s.evaluator)
}

func (s *auditScoring) findToolchain(ctx context.Context, settings *auditevent.Evaluator) error {
	box, err := s.config.Sandbox()
	if err == nil && s.rootFS != "" {
		s.rootFS, err = filepath.Abs(s.rootFS)
	}
	if err == nil {
		settings.Toolchain, err = ossfuzz.FindToolchain(ctx, box, s.rootFS)
	}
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
		content, err = unicode.UTF8BOM.NewDecoder().Bytes(content)
	}
	if err == nil {
		err = schemas.Unmarshal(content, into)
	}
	if err != nil {
		return fmt.Errorf("%s=%s: %w", variable, path, err)
	}
	return nil
}
