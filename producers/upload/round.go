package upload

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	aixccevent "github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
)

const (
	kindPoV   = "pov"
	kindPatch = "patch"
	kindAudit = "audit"
)

var maxBytes = map[string]uint64{kindPoV: aixccevent.MaxPoVBytes, kindPatch: aixccevent.MaxPatchBytes}

var (
	patchName = regexp.MustCompile(`(?i)\.(diff|patch)$`)
	auditName = regexp.MustCompile(`(?i)\.jsonl(\.gz|\.zst)?$`)
)

// kind never takes a file that names a harness for anything but its input.
func (s Submission) kind() string {
	switch {
	case s.Kind != "":
		return strings.ToLower(s.Kind)
	case s.Harness == "" && patchName.MatchString(s.Path):
		return kindPatch
	case s.Harness == "" && auditName.MatchString(s.Path):
		return kindAudit
	}
	return kindPoV
}

func takeAuditLines(ctx context.Context, log publish.Log, contest string, s Submission) (Receipt, error) {
	r := Receipt{Contest: contest}
	if !s.Organiser {
		return r, publish.Refusef("only an organiser may hand in audit lines; for a PoV, name its harness")
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return r, err
	}
	defer file.Close()
	lines, problems, err := auditlog.Append(ctx, log, contest, filepath.Base(s.Path), file)
	if r.Lines, r.Unusable = lines, problems.Count; err == nil && lines == 0 {
		err = publish.Refusef("found no usable audit event in %s%s", filepath.Base(s.Path), problems)
	}
	return r, err
}

// takeForRound states the event that the competition's API would have logged
// for a PoV or patch, and leaves its result to the contest's evaluator.
func takeForRound(ctx context.Context, log publish.Log, contest *publish.Contest, blobs *blob.Store, s Submission) (Receipt, error) {
	team, err := aixccevent.ParseID(s.Entrant)
	r, kind := Receipt{Contest: contest.Name(), Entrant: string(team)}, s.kind()
	if err != nil || team == "" {
		return r, publish.Refusef("%q cannot be a team's id", s.Entrant)
	}
	content, err := s.read(kind)
	if err != nil {
		return r, err
	}
	scan, err := findScan(ctx, log, contest.Name(), s.Task)
	if err != nil {
		return r, err
	}
	hash, err := blobs.PutBytes(ctx, content)
	if err != nil {
		return r, err
	}
	payload := map[string]string{"patch_sha256": hash}
	if kind == kindPoV {
		payload = map[string]string{
			"testcase_sha256": hash, "fuzzer_name": s.Harness, "sanitizer": strings.ToLower(cmp.Or(s.Sanitizer, "address")),
			"architecture": "x86_64", "engine": "libfuzzer",
		}
	}
	r.Task = scan.Task
	r.Submission = uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%q %q %q", r.Task, r.Entrant, payload)).String()
	// The slot stamps the time, and keeps the first: a repeat is neither new nor late.
	slot := kind + "/" + r.Submission
	if _, repeat := contest.Current(slot); repeat {
		return r, nil
	}
	payload[kind+"_id"], payload["status"] = r.Submission, string(aixccevent.Accepted)
	if opening, ok := scan.Payload.(*aixccevent.Scan); ok && time.Now().UnixMilli() > int64(opening.Deadline) {
		payload["status"] = string(aixccevent.DeadlineExceeded)
	}
	event, err := aixccevent.Event{Round: scan.Round, Type: kind + "_submission", Task: r.Task, Team: r.Entrant}.With(payload)
	if err != nil {
		return r, publish.Refusef("%w", err)
	}
	fact, factErr := event.Fact()
	object, objectErr := publish.Fact(aixccevent.KindObjects, []string{hash})
	if err := cmp.Or(factErr, objectErr); err != nil {
		return r, err
	}
	fact.Slot, fact.Source = slot, filepath.Base(s.Path)
	return r, contest.Publish(ctx, object, fact)
}

// read returns the content of a PoV or patch that is fit to be judged.
func (s Submission) read(kind string) ([]byte, error) {
	limit, known := maxBytes[kind]
	switch {
	case !known:
		return nil, publish.Refusef("the kind must be pov or patch, not %.40q", s.Kind)
	case kind == kindPoV && s.Harness == "":
		return nil, publish.Refusef("name the harness that the PoV crashes; if the file is a patch, give its kind as patch")
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	switch {
	case err != nil:
		return nil, err
	case uint64(len(content)) > limit:
		return nil, publish.Refusef("the %s is larger than the limit of %s", kind, humanize.IBytes(limit))
	case kind == kindPatch && len(bytes.TrimSpace(content)) == 0:
		return nil, publish.Refusef("the patch is empty")
	}
	return content, nil
}

// findScan returns the event that opens a task. Of a round's many facts it
// decodes only those that look like one.
func findScan(ctx context.Context, log publish.Log, contest, wanted string) (aixccevent.Event, error) {
	scans := map[string]aixccevent.Event{}
	gather := func(topic string, decode func([]byte) (aixccevent.Event, error)) error {
		return log.Scan(ctx, topic, contest, func(record stream.Record) error {
			if !bytes.Contains(record.Value, []byte(`"deadline"`)) {
				return nil
			}
			event, _ := decode(record.Value) // what fails has no payload
			held, has := scans[event.Task]
			if _, opens := event.Payload.(*aixccevent.Scan); opens && (!has || event.Time < held.Time) {
				scans[event.Task] = event
			}
			return nil
		})
	}
	err := gather(schemas.TopicFacts, func(value []byte) (aixccevent.Event, error) {
		fact, err := schemas.DecodeFact(value)
		if err != nil {
			return aixccevent.Event{}, err
		}
		return aixccevent.FromFact(fact)
	})
	if _, found := scans[wanted]; err == nil && !found { // its line may not be a fact yet
		err = gather(schemas.TopicAudit, aixccevent.Parse)
	}
	if err != nil {
		return aixccevent.Event{}, err
	}
	if len(scans) == 0 {
		return aixccevent.Event{}, publish.Refusef("%s has not opened any task yet", contest)
	}
	task, err := pickTask(contest, slices.Sorted(maps.Keys(scans)), wanted)
	return scans[task], err
}
