package aixcc

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/locallog"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/producers/upload"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
	"github.com/scoreline/scoreline/tracks/aixcc/rules"
)

func TestOnlyAnOrganiserOpensATaskAndItIsOpenAtOnce(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	log, err := locallog.Open(ctx, filepath.Join(dir, "log"), "test")
	logtest.Must(t, err)
	defer log.Close()
	blobs, blobsErr := blob.Open(ctx, dir, "")
	contest, err := publish.Open(ctx, log, grading.Registry{rules.Spec()}, "c", event.Track)
	path := filepath.Join(dir, "round.jsonl")
	scan := `{"log_context":"audit","round_id":"r","task_id":"t","event_type":"new_full_scan","timestamp":1,"event":{"deadline":2}}`
	logtest.Must(t, errors.Join(blobsErr, err, os.WriteFile(path, []byte(scan), 0o600)))

	pov := upload.Submission{Entrant: "elm", Path: path, Fields: map[string]string{"harness": "fuzzer"}}
	for _, s := range []upload.Submission{{Entrant: "elm", Path: path}, {Entrant: "elm", Path: path, Fields: map[string]string{"kind": "AUDIT", "harness": "fuzzer"}}, pov} {
		if _, err := uploads.Receive(ctx, upload.Target{Log: log, Contest: contest, Blobs: blobs}, s); !errors.As(err, new(publish.RefusedError)) {
			t.Errorf("%+v: got %v, want a refusal", s, err)
		}
	}
	if r, err := uploads.Receive(ctx, upload.Target{Log: log, Contest: contest, Blobs: blobs}, upload.Submission{Path: path, Organiser: true}); err != nil || r.Lines != 1 {
		t.Fatalf("the organiser's lines gave %+v, %v", r, err)
	}
	if r, err := uploads.Receive(ctx, upload.Target{Log: log, Contest: contest, Blobs: blobs}, pov); err != nil || r.Task != "t" {
		t.Errorf("the PoV gave %+v, %v", r, err)
	}

	line, err := event.Parse([]byte(scan))
	logtest.Must(t, err)
	fact, err := line.Fact()
	logtest.Must(t, err)
	fact, err = contest.Draft(fact)
	logtest.Must(t, err)
	record, err := stream.Event(schemas.TopicFacts, "c", fact.ID, &fact)
	logtest.Must(t, err)
	logtest.Must(t, log.Append(ctx, []stream.Record{record}))
	for now, closed := range map[int64]bool{2000: false, 2001: true} { // so small a deadline is read as seconds
		terms, err := uploads.Enquire(ctx, upload.Target{Contest: contest}, upload.Enquiry{Now: now})
		if err != nil || len(terms) != 1 || terms[0].Due != 2000 || terms[0].Closed != closed {
			t.Errorf("at %d the terms are %+v, %v", now, terms, err)
		}
	}
}
