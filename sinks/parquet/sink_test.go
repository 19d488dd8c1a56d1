package parquet

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/scoreline/scoreline/internal/format/columnar"
	"github.com/scoreline/scoreline/internal/stream"
	"github.com/scoreline/scoreline/internal/stream/logtest"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/schemas"
)

func TestAFileWhoseCommitWasLostIsNotWrittenAgain(t *testing.T) {
	log, dir := stagetest.NewLog(t), t.TempDir()
	var want, got []string
	for round := range 3 {
		for range 2 {
			result := schemas.Result{Contest: "c", Head: &schemas.Head{Task: strconv.Itoa(len(want))}}
			logtest.Must(t, result.Seal())
			record, err := stream.Event(schemas.TopicResults, "c", result.ID, &result)
			logtest.Must(t, err)
			logtest.Must(t, log.Append(t.Context(), []stream.Record{record}))
			want = append(want, result.ID)
		}
		logtest.Must(t, os.WriteFile(filepath.Join(dir, "."+filePrefix+"half-written"), nil, 0o600))
		folder, err := Open(dir, "log")
		logtest.Must(t, err)
		stage := folder.Stage(0)
		stage.Group += strconv.Itoa(round) // as if nothing had been committed
		stagetest.Drain(t, log, stage)
		logtest.Must(t, folder.Close())
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*"+filePrefix+"*"))
	logtest.Must(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		logtest.Must(t, err)
		logtest.Must(t, columnar.EachText(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), "id", func(id []byte) error {
			got = append(got, string(id))
			return nil
		}))
	}
	if len(paths) != 3 || !slices.Equal(got, want) {
		t.Errorf("the files %v hold %v, want three that hold %v", paths, got, want)
	}
}
