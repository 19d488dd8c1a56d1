package e2e

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/scoreline/scoreline/internal/chdb"
)

func yamlDocuments[T any](t *testing.T, path string) (documents []T) {
	t.Helper()
	for decoder := yaml.NewDecoder(strings.NewReader(read(t, path))); ; {
		var document T
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents
		}
		check(t, err)
		documents = append(documents, document)
	}
}

type composeFile struct {
	Services map[string]struct {
		Command     []string
		Healthcheck struct{ Test []string }
		Environment map[string]any
		Networks    any
		Volumes     []any
		Ports       []any
	}
}

func TestDeployComposeConfig(t *testing.T) {
	t.Parallel()
	compose := []string{"docker-compose"}
	if exec.CommandContext(t.Context(), "docker", "compose", "version").Run() == nil {
		compose = []string{"docker", "compose"}
	} else if _, err := exec.LookPath(compose[0]); err != nil {
		t.Skip("this test needs Docker Compose")
	}
	config := func(env []string) outcome {
		cmd := exec.CommandContext(t.Context(), compose[0], slices.Concat(compose[1:],
			[]string{"--env-file", os.DevNull, "--file", "../docker-compose.yml", "--profile", "cli", "config"})...)
		cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, env...)
		return finish(t, cmd)
	}
	passwords := []string{"CLICKHOUSE_PASSWORD=writer-secret", "READER_PASSWORD=reader-secret", "GRAFANA_PASSWORD=admin-secret", "KAFKA_PASSWORD=for-the-broker"}
	for i, password := range passwords {
		name, _, _ := strings.Cut(password, "=")
		got := config(slices.Delete(slices.Clone(passwords), i, i+1))
		wantEqual(t, "refused without "+name, got.status != 0 && strings.Contains(got.stderr, name), true)
	}
	got := config(passwords)
	wantEqual(t, "complaints", got.stderr, "")
	var file composeFile
	check(t, yaml.Unmarshal([]byte(got.stdout), &file))
	for name, service := range file.Services {
		for _, port := range service.Ports {
			fields, _ := port.(map[string]any)
			wantEqual(t, "the address of a port of "+name, fields["host_ip"], "127.0.0.1")
		}
		for _, volume := range service.Volumes {
			if fields, _ := volume.(map[string]any); fields["type"] == "bind" {
				source, _ := fields["source"].(string)
				_, err := os.Stat(source)
				check(t, err)
			}
		}
	}
	worker, err := yaml.Marshal(file.Services["worker"])
	check(t, err)
	wantText(t, string(worker), "SCORELINE_KAFKA", "/blobs")
	wantNone(t, string(worker), "secret", "CLICKHOUSE", "results")
	grafana, err := yaml.Marshal(file.Services["grafana"])
	check(t, err)
	wantNone(t, string(grafana), "writer-secret")
}

type httpProbe struct {
	HTTPGet struct{ Path string } `yaml:"httpGet"`
}

type kubernetesObject struct {
	Kind string
	Spec struct {
		Template struct {
			Spec struct {
				Containers []struct {
					Args      []string
					Startup   httpProbe `yaml:"startupProbe"`
					Liveness  httpProbe `yaml:"livenessProbe"`
					Readiness httpProbe `yaml:"readinessProbe"`
				}
			}
		}
	}
}

// Each command is really started, on loopback and the local back end, and must answer its probes.
func TestDeployCommandsStart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var stages []string
	start := func(args []string, probes ...string) {
		wantEqual(t, "command", args[0], "serve")
		srv := s.serve(append(args[1:], "--listen=127.0.0.1:0")...)
		for _, path := range probes {
			wantEqual(t, "a probe has a path", len(path) > 1, true)
			srv.get(path)
		}
		check(t, srv.stop())
		stages = append(stages, strings.Split(strings.TrimPrefix(args[1], "--stages="), ",")...)
	}
	wantEveryStage := func() {
		slices.Sort(stages)
		wantEqual(t, "stages", strings.Join(stages, " "), "api dedup evaluate grade sink")
		stages = nil
	}
	for _, service := range yamlDocuments[composeFile](t, "../docker-compose.yml")[0].Services {
		if probe := service.Healthcheck.Test; service.Command != nil {
			start(service.Command, strings.TrimPrefix(probe[len(probe)-1], "http://127.0.0.1:8000"))
		}
	}
	wantEveryStage()

	const folder = "../deploy/kubernetes/"
	texts := read(t, "../docker-compose.yml") + read(t, "../deploy/Dockerfile") + read(t, "../docs/cluster.md") + read(t, folder, "kustomization.yaml")
	for _, name := range yamlDocuments[struct{ Resources []string }](t, folder+"kustomization.yaml")[0].Resources {
		texts += read(t, folder, name)
		for _, object := range yamlDocuments[kubernetesObject](t, folder+name) {
			for _, c := range object.Spec.Template.Spec.Containers {
				start(c.Args, c.Startup.HTTPGet.Path, c.Liveness.HTTPGet.Path, c.Readiness.HTTPGet.Path)
			}
		}
	}
	wantEveryStage()
	wantNone(t, read(t, folder, "workers.yaml"), "SCORELINE_CLICKHOUSE", "scoreline-clickhouse")

	variable := regexp.MustCompile(`SCORELINE_[A-Z_]+`)
	known := variable.FindAllString(s.run("serve", "--help").stdout+s.run("worker", "--help").stdout, -1)
	for _, name := range variable.FindAllString(texts, -1) {
		wantEqual(t, name+" is a setting", slices.Contains(known, name), true)
	}
}

type grafanaDashboard struct {
	Templating struct {
		List []struct{ Name, Query string }
	}
	Panels []struct {
		Title   string
		Targets []struct {
			RawSQL     string
			Datasource struct{ UID string }
		}
	}
}

type grafanaSources struct {
	Datasources []struct {
		UID      string
		JSONData struct {
			Username string
			Database string `yaml:"defaultDatabase"`
		} `yaml:"jsonData"`
	}
}

func TestDeployGrafanaQueries(t *testing.T) {
	t.Parallel()
	const (
		contest  = `it's \' OR 1 -- 100% é+$x`
		password = "reader-secret"
		round    = "../testdata/aixcc/round-1/"
	)
	s := newSite(t)
	log := write(t, t.TempDir(), "audit.jsonl", read(t, round, "audit.jsonl")+`{"log_context":"audit","round_id":"round-1"}`+"\n")
	board := s.rows("score", "audit", log, "--verdicts", round+"verdicts.csv", "--contest", contest)
	s.run("score", "predictions", "../examples/predictions/labels.csv", "../examples/predictions/strong.txt", "--contest", "ml")
	s.run("backfill", "ml", "--run", "other", "--rule", "daily-cap=5")

	// The engine merges users.d into its users, as a server does. Its process is given none of our environment.
	engineDir := filepath.Join(s.data, "clickhouse")
	write(t, engineDir, "users.d/grafana.xml",
		strings.Replace(read(t, "../deploy/clickhouse/grafana.xml"), `<password from_env="READER_PASSWORD"/>`, "<password>"+password+"</password>", 1))
	engine, err := chdb.Start(t.Context(), engineDir, io.Discard)
	check(t, err)
	defer func() { check(t, engine.Close()) }()
	source := yamlDocuments[grafanaSources](t, "../deploy/grafana/datasources/clickhouse.yaml")[0].Datasources[0]
	address, err := url.Parse(engine.Endpoint().Reader)
	check(t, err)
	address.User = url.UserPassword(source.JSONData.Username, password)
	clickHouse := &server{t: t, url: address.String()}
	send := func(query string) (int, string) {
		return clickHouse.do(http.MethodPost, "/?default_format=CSVWithNames&max_execution_time=60&database="+source.JSONData.Database, strings.NewReader(query))
	}
	for _, query := range []string{"TRUNCATE TABLE stored_facts", "INSERT INTO stored_closings VALUES ('a', 'b')", "SELECT * FROM system.users"} {
		_, answer := send(query)
		wantEqual(t, query+" is refused", strings.Contains(answer, "ACCESS_DENIED") || strings.Contains(answer, "READONLY"), true)
	}

	// Grafana's formats for SQL leave backslashes alone, and ClickHouse reads those as escapes. Percent-encoding leaves neither them nor quotes.
	ask := func(query, contest, entrant string) []row {
		for name, value := range map[string]string{"contest": contest, "entrant": entrant} {
			encoded := "decodeURLComponent('" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20") + "')"
			query = strings.ReplaceAll(query, "decodeURLComponent('${"+name+":percentencode}')", encoded)
		}
		wantNone(t, query, "$", "[[")
		status, answer := send(query)
		if status != http.StatusOK {
			t.Fatalf("%s\n%s", query, answer)
		}
		return parseRows(t, answer)
	}
	dashboard := decode[grafanaDashboard](t, read(t, "../deploy/grafana/dashboards/scores.json"))
	queries := map[string]string{}
	for _, variable := range dashboard.Templating.List {
		queries[variable.Name] = variable.Query
	}
	for _, panel := range dashboard.Panels {
		wantEqual(t, "targets of "+panel.Title, len(panel.Targets), 1)
		wantEqual(t, "data source of "+panel.Title, panel.Targets[0].Datasource.UID, source.UID)
		queries[panel.Title] = panel.Targets[0].RawSQL
	}
	for title, query := range queries {
		// The round's verdicts were supplied, so only the other contest ran jobs.
		in := cmp.Or(map[string]string{"Evaluations": "ml"}[title], contest)
		wantEqual(t, title+" has rows", len(ask(query, in, board[0]["entrant"])) > 0, true)
		if title != "contest" {
			wantRows(t, ask(query, `\' OR 1 --`, `' OR ''='`), nil)
		}
	}
	wantRows(t, ask(queries["contest"], "", ""), []row{{"contest": contest}, {"contest": "ml"}})
	var standings []row
	for _, r := range board {
		standings = append(standings, row{"rank": r["rank"], "entrant": r["entrant"], "score": r["score"]})
	}
	wantRows(t, ask(queries["Leaderboard"], contest, ""), standings)
	wantRows(t, ask(queries["The entrant's submissions"], contest, `\' OR 1 --`), nil)
	// The second run must not show.
	for title, want := range map[string]row{
		"entrant": {"entrant": "strong"}, "Leaderboard": {"rank": "1"}, "Top ten": {"entrant": "strong"}, "Tasks": {"entrants": "1"},
		"Verdicts": {"submissions": "1"}, "The entrant's submissions": {},
	} {
		wantRows(t, ask(queries[title], "ml", "strong"), []row{want})
	}
}
