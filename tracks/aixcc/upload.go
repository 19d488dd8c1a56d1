package aixcc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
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
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/read/auditlog"
	"github.com/scoreline/scoreline/tracks/aixcc/read/challenge"
)

const (
	kindPoV   = "pov"
	kindPatch = "patch"
	kindAudit = "audit"
)

var maxBytes = map[string]uint64{kindPoV: event.MaxPoVBytes, kindPatch: event.MaxPatchBytes}

var (
	patchName = regexp.MustCompile(`(?i)\.(diff|patch)$`)
	auditName = regexp.MustCompile(`(?i)\.jsonl(\.gz|\.zst)?$`)
)

// kindOf never takes a file that names a harness for anything but its input.
func kindOf(s upload.Submission) string {
	switch {
	case s.Fields["kind"] != "":
		return strings.ToLower(s.Fields["kind"])
	case s.Fields["harness"] == "" && patchName.MatchString(s.Path):
		return kindPatch
	case s.Fields["harness"] == "" && auditName.MatchString(s.Path):
		return kindAudit
	}
	return kindPoV
}

func takeAuditLines(ctx context.Context, log publish.Log, contest string, s upload.Submission) (upload.Receipt, error) {
	r := upload.Receipt{Contest: contest}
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
func takeForRound(ctx context.Context, contest *publish.Contest, blobs *blob.Store, s upload.Submission) (upload.Receipt, error) {
	team, err := event.ParseID(s.Entrant)
	r, kind := upload.Receipt{Contest: contest.Name(), Entrant: string(team)}, kindOf(s)
	if err != nil || team == "" {
		return r, publish.Refusef("%q cannot be a team's id", s.Entrant)
	}
	content, err := readEntry(s, kind)
	if err != nil {
		return r, err
	}
	scan, err := findScan(ctx, contest, s.Task)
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
			"testcase_sha256": hash, "fuzzer_name": s.Fields["harness"], "sanitizer": strings.ToLower(cmp.Or(s.Fields["sanitizer"], "address")),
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
	payload[kind+"_id"], payload["status"] = r.Submission, string(event.Accepted)
	if opening, ok := scan.Payload.(*event.Scan); ok && time.Now().UnixMilli() > int64(opening.Deadline) {
		payload["status"] = string(event.DeadlineExceeded)
	}
	line, err := event.Event{Round: scan.Round, Type: kind + "_submission", Task: r.Task, Team: r.Entrant}.With(payload)
	if err != nil {
		return r, publish.Refusef("%w", err)
	}
	fact, factErr := line.Fact()
	object, objectErr := publish.Fact(event.KindObjects, []string{hash})
	if err := cmp.Or(factErr, objectErr); err != nil {
		return r, err
	}
	fact.Slot, fact.Source = slot, filepath.Base(s.Path)
	return r, contest.Publish(ctx, object, fact)
}

// readEntry returns the content of a PoV or patch that is fit to be judged.
func readEntry(s upload.Submission, kind string) ([]byte, error) {
	limit, known := maxBytes[kind]
	switch {
	case !known:
		return nil, publish.Refusef("the kind must be pov or patch, not %.40q", s.Fields["kind"])
	case kind == kindPoV && s.Fields["harness"] == "":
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

// openings has, by task, the first event that opens it.
type openings map[string]event.Event

func (o *openings) add(line event.Event) {
	if *o == nil {
		*o = openings{}
	}
	held, has := (*o)[line.Task]
	if _, opens := line.Payload.(*event.Scan); opens && (!has || line.Time < held.Time) {
		(*o)[line.Task] = line
	}
}

// gather adds those of a topic. Of a round's many records it decodes only those that look like one.
func (o *openings) gather(ctx context.Context, contest *publish.Contest, topic string, decode func([]byte) (event.Event, error)) error {
	found, err := publish.Fold(ctx, contest, topic, func(found *openings, record stream.Record) {
		if bytes.Contains(record.Value, []byte(`"deadline"`)) {
			line, _ := decode(record.Value) // what fails has no payload
			found.add(line)
		}
	})
	for _, line := range *found {
		o.add(line)
	}
	return err
}

func lineOfFact(value []byte) (event.Event, error) {
	fact, err := schemas.DecodeFact(value)
	if err != nil {
		return event.Event{}, err
	}
	return event.FromFact(fact)
}

// terms lists the tasks that have been opened, the last to close first.
func terms(ctx context.Context, to upload.Target, e upload.Enquiry) ([]upload.Terms, error) {
	var scans openings
	err := scans.gather(ctx, to.Contest, schemas.TopicFacts, lineOfFact)
	var all []upload.Terms
	for task, line := range scans {
		if scan, ok := line.Payload.(*event.Scan); ok {
			due := int64(scan.Deadline)
			closed := e.Now > due
			if due == challenge.Never.UnixMilli() {
				due = 0
			}
			all = append(all, upload.Terms{Task: task, Title: scan.Name, Due: due, Late: closed, Closed: closed})
		}
	}
	slices.SortFunc(all, func(a, b upload.Terms) int { return cmp.Or(cmp.Compare(b.Due, a.Due), cmp.Compare(a.Task, b.Task)) })
	return all, err
}

// findScan returns the event that opens a task.
func findScan(ctx context.Context, contest *publish.Contest, wanted string) (event.Event, error) {
	var scans openings
	err := scans.gather(ctx, contest, schemas.TopicFacts, lineOfFact)
	if _, found := scans[wanted]; err == nil && !found { // its line may not be a fact yet
		err = errors.Join(scans.gather(ctx, contest, schemas.TopicAudit, event.Parse), scans.gather(ctx, contest, schemas.TopicSubmissions, lineOfFact))
	}
	if err != nil {
		return event.Event{}, err
	}
	if len(scans) == 0 {
		return event.Event{}, publish.Refusef("%s has not opened any task yet", contest.Name())
	}
	task, err := upload.PickTask(contest.Name(), slices.Sorted(maps.Keys(scans)), wanted)
	return scans[task], err
}

var uploads = upload.Taker{
	Fields: []upload.Field{
		{Name: "kind", Usage: "`pov|patch`, for an AIxCC round (default: patch for a .diff or .patch file, else pov)"},
		{Name: "harness", Usage: "`name` of the harness that a PoV crashes"},
		{Name: "sanitizer", Usage: "`name` of the sanitizer that a PoV trips (default: address)"},
	},
	Terms: terms,
	Take: func(ctx context.Context, to upload.Target, s upload.Submission) (upload.Receipt, error) {
		if kindOf(s) == kindAudit {
			return takeAuditLines(ctx, to.Log, to.Contest.Name(), s)
		} else if err := schemas.CheckName(s.Entrant); err != nil {
			return upload.Receipt{}, publish.Refusef("the entrant %w", err)
		}
		return takeForRound(ctx, to.Contest, to.Blobs, s)
	},
}
