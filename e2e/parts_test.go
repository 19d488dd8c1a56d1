package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

// The fixture is a data folder with version 5 of the tables, in which 130 entrants tie in ml.
func TestABoardInPartsOpensGrowsAndTravels(t *testing.T) {
	t.Parallel()
	from, to := newSite(t), newSite(t)
	check(t, tree.Unpack(strings.NewReader(read(t, "testdata/tables/5.tar.gz")), from.data, tree.Limits{}))
	wantNone(t, from.run("contests").stderr, "filling")
	dir := t.TempDir()
	labels := write(t, dir, "labels.csv", "id,label\n1,0\n2,1\n")
	from.run("score", "predictions", labels, write(t, dir, "ada.txt", "1 0.9\n2 0.1\n"), "--contest", "ml")

	board := from.rows("leaderboard", "ml")
	wantEqual(t, "the last two", fmt.Sprint(column(board[129:], "rank"), column(board[129:], "entrant")), "[1 131] [team-129 ada]")
	wantRows(t, from.rows("sql", "SELECT entrant FROM leaderboard WHERE rank > 1"), from.rows("sql", "SELECT 'ada' AS entrant"))
	wantText(t, from.run("explain", "ml", "ada").stdout, "Rank 131 of 131")
	wantEqual(t, "sheets", from.value("SELECT count() FROM task_scores"), "131")

	imported := to.run("import", from.export("ml"))
	wantNone(t, imported.stderr, "warning")
	wantEqual(t, "the standings", imported.stdout, from.run("leaderboard", "ml").stdout)
	wantRows(t, to.rows("verify", "ml"), from.rows("verify", "ml"))
}
