// Package archive writes a contest to one self-contained file, and reads it
// into a deployment. docs/results.md describes the format.
package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/schemas"
)

// formatVersion is that of the archives that this release writes.
const formatVersion = 1

// What the zip holds.
const (
	manifestFile    = "manifest.json"
	factsFile       = "facts.parquet"
	verdictsFile    = "verdicts.parquet"
	resultsFile     = "results.parquet"
	leaderboardFile = "leaderboard.parquet"
	blobsFolder     = "blobs/"
)

// Manifest says what an archive holds.
type Manifest struct {
	Format  int       `json:"format"`
	Contest string    `json:"contest"`
	Track   string    `json:"track"`
	Created time.Time `json:"created"`
	// OpenJobs had no answer yet when the archive was made.
	OpenJobs int `json:"open_jobs"`
	Facts    int `json:"facts"`
	Verdicts int `json:"verdicts"`
	Blobs    int `json:"blobs"`
	// SHA256 has the hash of each table and, under "blobs/", that of the blobs'
	// sorted names. A blob's name is its own hash.
	SHA256 map[string]string `json:"sha256"`
}

func hashOfNames(names []string) string {
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(names)), "\n")))
	return hex.EncodeToString(sum[:])
}

// copyAndHash stops when ctx ends.
func copyAndHash(ctx context.Context, to io.Writer, from io.Reader) (string, error) {
	sum := sha256.New()
	for both := io.MultiWriter(to, sum); ctx.Err() == nil; {
		if _, err := io.CopyN(both, from, 4<<20); errors.Is(err, io.EOF) {
			return hex.EncodeToString(sum.Sum(nil)), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

// checkID insists that a fact is what its id says.
func checkID(fact schemas.Fact) error {
	id := fact.ID
	if err := fact.Seal(); err != nil || fact.ID == id {
		return err
	}
	return errors.New("the fact's id is not the hash of its content")
}

// answeredJob returns the key that an answer names, or "" for any other fact.
func answeredJob(fact schemas.Fact) string {
	var answer schemas.Answer
	if fact.Kind != schemas.KindAnswer || schemas.Unmarshal(fact.Data, &answer) != nil {
		return ""
	}
	return answer.Key
}

// eachVerdict visits the log's verdicts on these jobs, in one pass over the topic.
func eachVerdict(ctx context.Context, log stream.Log, jobs map[string]bool, visit func(schemas.Verdict, []byte) error) error {
	ends, err := log.Ends(ctx, schemas.TopicVerdicts)
	if err != nil || len(jobs) == 0 {
		return err
	}
	for index, end := range ends {
		for offset := int64(0); offset < end; {
			batch, err := log.Read(ctx, stream.Partition{Topic: schemas.TopicVerdicts, Index: index}, offset)
			if err != nil {
				return err
			}
			for _, record := range batch.Records {
				if !jobs[record.Key] {
					continue
				}
				verdict, err := schemas.DecodeVerdict(record.Value)
				if err == nil {
					err = visit(verdict, record.Value)
				} else if !errors.Is(err, schemas.ErrNewerFormat) {
					continue // it is a dead letter
				}
				if err != nil {
					return fmt.Errorf("the verdict on job %s: %w", record.Key, err)
				}
			}
			offset = batch.Next
		}
	}
	return nil
}

// evaluation identifies one run of a job, whichever contest its verdict is filed under.
type evaluation struct {
	job   string
	ended int64
}

func evaluationOf(v schemas.Verdict) evaluation { return evaluation{v.Key, v.Time} }
