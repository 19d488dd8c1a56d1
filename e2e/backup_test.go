package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// enter scores a different entry for each name, in the contest "ml".
func (s *site) enter(name string, flags ...string) outcome {
	s.t.Helper()
	dir := s.t.TempDir()
	labels := write(s.t, dir, "labels.csv", "id,label\n1,0\n2,1\n")
	entry := write(s.t, dir, name+".txt", fmt.Sprintf("1 0.0%d\n2 0.9\n", name[0]))
	return s.run(append([]string{"score", "predictions", labels, entry, "--contest", "ml"}, flags...)...)
}

func (s *site) wantEntrants(want string) {
	s.t.Helper()
	got := column(s.rows("sql", "SELECT DISTINCT entrant FROM leaderboard WHERE shown AND score IS NOT NULL AND NOT provisional ORDER BY entrant"), "entrant")
	wantEqual(s.t, "the entrants", strings.Join(got, " "), want)
}

func TestABackupBesideAServerOpensAsItIs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first, second := filepath.Join(t.TempDir(), "backups", "first"), t.TempDir()
	wantText(t, s.exits(1, "backup", first).stderr, "no topics")
	s.serve()
	s.enter("ada")
	s.enter("bob", "--no-wait")
	write(t, s.data, "images/note", "kept")
	s.run("backup", first)
	s.enter("eve")
	wantText(t, s.exits(1, "backup", first).stderr, "not empty")
	wantText(t, s.exits(1, "backup", second, "--kafka", "127.0.0.1:1").stderr, "scoreline export")

	restored := s.with("SCORELINE_DATA=" + first)
	restored.enter("zoe")
	restored.wantEntrants("ada bob zoe")
	wantEqual(t, "a note of an image", read(t, first, "images/note"), "kept")

	blobs, err := os.ReadDir(filepath.Join(first, "blobs"))
	check(t, err)
	write(t, first, "blobs/"+blobs[0].Name(), "damaged")
	wantText(t, restored.exits(1, "backup", second).stderr, blobs[0].Name())
	s.with("SCORELINE_DATA=" + second).wantEntrants("ada bob zoe")
}
