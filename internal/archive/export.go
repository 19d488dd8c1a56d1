package archive

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/wholefile"
	"github.com/scoreline/scoreline/internal/format/columnar"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

// Results is where a contest's sheets, parts and heads are stored.
type Results interface {
	ResultsByID(ctx context.Context, contest string, ids []string) ([]schemas.Result, error)
}

// Source is a contest at one revision.
type Source struct {
	Log     stream.Log
	Blobs   *blob.Store
	Results Results
	Tracks  grading.Registry
	// Standings are those of every run as they were published, and there is at least one. Facts that came after them are left out.
	Standings []schemas.Result
}

// Export writes an archive that only its owner can read. After a failure, path is as it was.
func Export(ctx context.Context, source Source, path string) (Manifest, error) {
	first := source.Standings[0]
	e := &exporter{Source: source, jobs: map[string]bool{}, named: hashes{}, manifest: Manifest{
		Format: formatVersion, Contest: first.Contest, Track: first.Standings.Track,
		Created: time.Now().UTC().Truncate(time.Second), SHA256: map[string]string{},
	}}
	for _, result := range source.Standings {
		e.lastOffset = max(e.lastOffset, result.Standings.Offset)
		e.manifest.OpenJobs = max(e.manifest.OpenJobs, result.Standings.Jobs.Open)
	}
	err := wholefile.Write(path, 0o600, func(file io.Writer) error {
		e.zip = zip.NewWriter(file)
		for _, write := range []func(context.Context) error{e.facts, e.verdicts, e.results, e.leaderboard, e.blobs, e.finish} {
			if err := write(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return e.manifest, err
}

type exporter struct {
	Source
	zip        *zip.Writer
	manifest   Manifest
	lastOffset int64
	jobs       map[string]bool // the keys that answers name
	named      hashes
}

func (e *exporter) create(name string, method uint16) (io.Writer, error) {
	return e.zip.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: e.manifest.Created})
}

// table stores a Parquet file as it is, so that it can be read in place.
func (e *exporter) table(name string, columns []columnar.Column, fill func(*columnar.Writer) error) error {
	entry, err := e.create(name, zip.Store)
	if err != nil {
		return err
	}
	sum := sha256.New()
	err = columnar.Write(io.MultiWriter(entry, sum), columns, fill)
	e.manifest.SHA256[name] = hex.EncodeToString(sum.Sum(nil))
	return err
}

var text = columnar.Of[string]

func moment(millis int64) any {
	if millis == 0 {
		return nil
	}
	return time.UnixMilli(millis)
}

func (e *exporter) facts(ctx context.Context) error {
	columns := []columnar.Column{
		text("contest"), text("id"), text("track"), text("kind"), text("task"), text("entrant"),
		columnar.Of[time.Time]("time"), text("slot"), columnar.Of[int]("seq"), text("source"), text("body"),
	}
	seen := map[string]bool{}
	return e.table(factsFile, columns, func(w *columnar.Writer) error {
		return e.Log.Scan(ctx, schemas.TopicFacts, e.manifest.Contest, func(record stream.Record) error {
			if record.Offset > e.lastOffset {
				return nil
			}
			f, err := schemas.DecodeFact(record.Value)
			if errors.Is(err, schemas.ErrNewerFormat) {
				return err
			}
			if err != nil || seen[f.ID] || f.Contest != record.Key || e.Tracks.Check(f) != nil {
				return nil //nolint:nilerr // a repeat or a dead letter, which counts in no score
			}
			if err := checkID(f); err != nil {
				return fmt.Errorf("offset %d of the facts topic: %w", record.Offset, err)
			}
			seen[f.ID] = true
			e.manifest.Facts++
			if job := answeredJob(f); job != "" {
				e.jobs[job] = true
			}
			e.named.find(f.Data)
			return w.Add(f.Contest, f.ID, f.Track, f.Kind, columnar.OrNull(f.Task), columnar.OrNull(f.Entrant),
				moment(f.Time), columnar.OrNull(f.Slot), columnar.OrNull(f.Seq), columnar.OrNull(f.Source), string(record.Value))
		})
	})
}

func (e *exporter) verdicts(ctx context.Context) error {
	columns := []columnar.Column{
		text("id"), text("key"), text("kind"), text("status"), text("task"), text("label"),
		columnar.Of[time.Time]("time"), columnar.Of[int64]("wall_ms"), columnar.Of[int64]("cpu_ms"), text("body"),
	}
	seen := map[evaluation]bool{}
	return e.table(verdictsFile, columns, func(w *columnar.Writer) error {
		return eachVerdict(ctx, e.Log, e.jobs, func(v schemas.Verdict, body []byte) error {
			if seen[evaluationOf(v)] || v.Contest != e.manifest.Contest && v.Status == schemas.Errored {
				return nil
			}
			seen[evaluationOf(v)] = true
			if v.Contest != e.manifest.Contest { // nothing of another contest may leave with this one
				v.Contest, v.Task, v.Label = e.manifest.Contest, "", ""
				err := v.Seal()
				if err == nil {
					body, err = schemas.Marshal(&v)
				}
				if err != nil {
					return err
				}
			}
			e.manifest.Verdicts++
			e.named.find(v.Outcome)
			return w.Add(v.ID, v.Key, v.Kind, v.Status, v.Task, v.Label, moment(v.Time), v.WallMillis, v.CPUMillis, string(body))
		})
	})
}

func (e *exporter) results(ctx context.Context) error {
	return e.table(resultsFile, columnar.ResultColumns(), func(w *columnar.Writer) error {
		for _, result := range e.Standings {
			if err := e.addTree(ctx, w, result.Standings.Run, result); err != nil {
				return err
			}
		}
		return nil
	})
}

// addTree adds a result and all that it names.
func (e *exporter) addTree(ctx context.Context, w *columnar.Writer, run string, result schemas.Result) error {
	body, err := schemas.Marshal(&result)
	if err != nil {
		return err
	}
	if err := w.AddResult(result, run, body); err != nil {
		return err
	}
	if result.Sheet != nil {
		e.named.find(body)
		delete(e.named, result.ID)
	}
	for ids := range slices.Chunk(result.Names(), 200) {
		stored, err := e.Results.ResultsByID(ctx, result.Contest, ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			i := slices.IndexFunc(stored, func(r schemas.Result) bool { return r.ID == id })
			if i < 0 {
				return fmt.Errorf("ClickHouse lacks the result %s; `scoreline rebuild` restores it", id)
			}
			if err := e.addTree(ctx, w, run, stored[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *exporter) leaderboard(ctx context.Context) error {
	columns := []columnar.Column{
		text("contest"), text("run"), columnar.Of[int]("rank"), text("entrant"), columnar.Of[float64]("score"), columnar.Of[bool]("provisional"),
		columnar.Of[map[string]float64]("figures"), columnar.Of[map[string]string]("labels"),
	}
	return e.table(leaderboardFile, columns, func(w *columnar.Writer) error {
		for _, result := range e.Standings {
			whole, err := result.Standings.Whole(func(ids []string) ([]schemas.Result, error) { return e.Results.ResultsByID(ctx, result.Contest, ids) })
			if err != nil {
				return err
			}
			for _, s := range whole.Entries {
				if err := w.Add(result.Contest, result.Standings.Run, columnar.OrNull(s.Rank), s.Entrant, s.Score, s.Provisional, s.Figures, s.Labels); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (e *exporter) finish(context.Context) error {
	content, err := json.MarshalIndent(e.manifest, "", "  ")
	if err != nil {
		return err
	}
	entry, err := e.create(manifestFile, zip.Deflate)
	if err != nil {
		return err
	}
	if _, err := entry.Write(append(content, '\n')); err != nil {
		return err
	}
	return e.zip.Close()
}
