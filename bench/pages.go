package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/scoreline/scoreline/bench/auditgen"
	"github.com/scoreline/scoreline/schemas"
)

const pageTarget = 200_000 // bytes

func pagesCommand(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("pages", flag.ExitOnError)
	bin := flags.String("bin", "bin/scoreline", "the binary to measure")
	scale := flags.Float64("scale", 1, "size of the loaded round as a multiple of the AIxCC final")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "scoreline-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	r, err := writeRound(ctx, dir, 1, *scale)
	if err != nil {
		return err
	}
	data := filepath.Join(dir, "data")
	if _, _, err := measure(ctx, *bin, "score", "audit", r.log, "--verdicts", r.verdicts, "--data", data); err != nil {
		return err
	}
	server, err := startServer(ctx, *bin, data)
	if err != nil {
		return err
	}
	defer server.stop()
	report, err := weighPages(ctx, server)
	if err == nil {
		_, err = os.Stdout.WriteString(report)
	}
	return err
}

func weighPages(ctx context.Context, server *liveServer) (string, error) {
	team, err := busiestTeam(ctx, server)
	if err != nil {
		return "", err
	}
	browser, quit := startBrowser(ctx)
	defer quit()
	const contest = "#/c/" + auditgen.RoundID
	var rows [][]string
	for _, page := range [][2]string{
		{"Contests", "#/"},
		{"Leaderboard", contest},
		{"Tasks", contest + "/tasks"},
		{"Bugs", contest + "/bugs"},
		{"The busiest team", contest + "/entrant?" + url.Values{"entrant": {team.id}}.Encode()},
		{"Its best submission", contest + "/submission?" + team.best.Encode()},
		{"Hand in", contest + "/hand-in"},
		{"Pipeline", "#/status"},
	} {
		w, err := weigh(browser, server.url+"/"+page[1])
		if err != nil {
			return "", fmt.Errorf("%s: %w", page[0], err)
		}
		rows = append(rows, []string{page[0], strconv.Itoa(w.requests), kilobytes(w.decoded), kilobytes(w.wire), ratio(w.wire, pageTarget)})
	}
	return markdownTable([]string{"Page", "Requests", "Uncompressed", "On the wire", "Over the target"}, rows) +
		fmt.Sprintf("\nAs an organiser, with an empty cache (target: at most %s). The busiest team's whole explanation is %s.\n",
			kilobytes(pageTarget), kilobytes(int64(team.bytes))), nil
}

func kilobytes(n int64) string { return fmt.Sprintf("%d kB", (n+500)/1000) }

// busyTeam has the longest explanation of a round. Best names the submission that earned it most.
type busyTeam struct {
	id    string
	bytes int
	best  url.Values
}

func busiestTeam(ctx context.Context, server *liveServer) (team busyTeam, err error) {
	const contest = "/v1/contests/" + auditgen.RoundID
	var board struct{ Entries []schemas.Standing }
	answer, err := server.call(ctx, http.MethodGet, contest, nil)
	if err := cmp.Or(err, json.Unmarshal([]byte(answer), &board)); err != nil {
		return team, err
	}
	var longest string
	for _, entry := range board.Entries {
		if answer, err = server.call(ctx, http.MethodGet, contest+"/explanation?entrant="+url.QueryEscape(entry.Entrant), nil); err != nil {
			return team, err
		} else if len(answer) > team.bytes {
			longest, team = answer, busyTeam{id: entry.Entrant, bytes: len(answer)}
		}
	}
	var explanation struct {
		Tasks []struct{ Sheet schemas.Sheet }
	}
	err = json.Unmarshal([]byte(longest), &explanation)
	var most float64
	for _, task := range explanation.Tasks {
		for _, s := range task.Sheet.Submissions {
			if team.best == nil || s.Points > most {
				most, team.best = s.Points, url.Values{"entrant": {team.id}, "task": {task.Sheet.Task}, "kind": {s.Kind}, "id": {s.ID}}
			}
		}
	}
	return team, err
}
