//go:build linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/producers/upload"
)

// saveEngine keeps a copy of the folder of a ClickHouse that is not running.
func (tr *trial) saveEngine() {
	check(tr.t, os.RemoveAll(tr.engineBackup))
	copyFolder(tr.site, tr.engineFolder(), tr.engineBackup)
}

func copyFolder(s site, from, to string) {
	if output, err := exec.Command("cp", "-a", from, to).CombinedOutput(); err != nil {
		s.t.Fatalf("cp: %v\n%s", err, output)
	}
}

// restoreEngine puts ClickHouse back to where it was when it was last killed, so that it is behind the
// log. As an operator should, it stops the processes that use ClickHouse meanwhile.
func (tr *trial) restoreEngine(dice *rand.Rand) string {
	if _, err := os.Stat(tr.engineBackup); err != nil {
		tr.killEngine(dice)
		tr.awaitRecovery()
	}
	users := append(tr.running(sink), tr.running(api)...)
	for _, p := range users {
		p.kill()
	}
	tr.engine.kill()
	tr.clickhouse.cut()
	tr.readers.forget(func() {
		check(tr.t, os.RemoveAll(tr.engineFolder()))
		copyFolder(tr.site, tr.engineBackup, tr.engineFolder())
		tr.startEngine()
		for _, p := range users { // the first empties ClickHouse, to fill it again
			tr.startServer(p.name)
		}
	})
	return "ClickHouse, which lost what it had stored since it was last killed"
}

// single is a server on one machine, which is what `scoreline backup` is for. It takes the cluster's entries again.
type single struct {
	site
	data   string
	server *process
	url    string
	// held are the entries that it should have.
	held []upload.Receipt
	sent int
}

func (tr *trial) newSingle() *single {
	s := &single{data: filepath.Join(tr.t.TempDir(), "data")}
	s.site = newSite(tr.t, tr.logs).with("SCORELINE_DATA=" + s.data)
	tr.round.defineEntries(s.site)
	s.start()
	return s
}

func (s *single) start() { s.server, s.url = s.serve("single", everyStage) }

func (s *single) send(r *round) (upload.Receipt, error) {
	s.sent++
	return r.sendEntry(s.t.Context(), func() string { return s.url }, -s.sent)
}

// keep hands in an entry, and waits until the server shows it and just those that it should have besides.
func (s *single) keep(r *round) {
	receipt, err := s.send(r)
	check(s.t, err)
	s.held = append(s.held, receipt)
	var shown []string
	eventually(s.t, fmt.Sprintf("the single server shows %+v", receipt), func() bool {
		shown = s.scoredEntries()
		return slices.Contains(shown, rowOf(receipt))
	})
	var want []string
	for _, held := range s.held {
		want = append(want, rowOf(held))
	}
	if slices.Sort(want); !slices.Equal(shown, want) {
		s.t.Fatalf("the single server shows\n%s\nand not\n%s", strings.Join(shown, "\n"), strings.Join(want, "\n"))
	}
}

// restoreBackup takes a backup just after an upload, and restores it once a later entry has been scored.
// It restores the whole folder, or leaves ClickHouse's, which is then ahead of the log.
func (tr *trial) restoreBackup(dice *rand.Rand) string {
	s := tr.single()
	receipt, err := s.send(tr.round)
	check(tr.t, err)
	s.held = append(s.held, receipt)
	backup := filepath.Join(tr.t.TempDir(), "backup")
	s.run("backup", backup)
	s.keep(tr.round)
	s.held = s.held[:len(s.held)-1]

	engines := offspringOf(s.server)
	s.server.kill()
	eventually(tr.t, "the single server's ClickHouse ends", func() bool { return !slices.ContainsFunc(engines, (*offspring).alive) })
	hit := "a whole data folder"
	if pick(dice, true, true, false) {
		check(tr.t, os.Rename(filepath.Join(s.data, "clickhouse"), filepath.Join(backup, "clickhouse")))
		hit = "a data folder but for ClickHouse, which was left ahead"
	}
	check(tr.t, os.RemoveAll(s.data))
	check(tr.t, os.Rename(backup, s.data))
	s.start()
	s.keep(tr.round)
	return hit
}
