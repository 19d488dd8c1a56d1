package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/sandbox/image/imagetest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

// imageLab is smallLab with a header and a variable that only the image has.
func imageLab(t *testing.T) (policy, class string, image imagetest.Image) {
	t.Helper()
	policy, class = smallLab(t)
	write(t, class, "ann/main.c", "#include <course.h>\n"+strings.Replace(doubler, "2 * n", "TWO * n", 1))
	return policy, class, imagetest.Image{Env: []string{"CPATH=/opt/course"}, Layers: [][]byte{
		imagetest.Tools(t, append(imagetest.Basics(), "gcc")...), imagetest.Layer(t, imagetest.File("opt/course/course.h", "#define TWO 2\n")),
	}}
}

func imageScores() []row {
	return []row{{"entrant": "ann", "score": "100"}, {"entrant": "bob", "score": "50"}}
}

func TestALabRunsInOneImageFromEverySource(t *testing.T) {
	t.Parallel()
	policy, class, image := imageLab(t)
	registry := imagetest.NewRegistry(t, "secret")
	s, name := newSite(t).with("DOCKER_CONFIG="+registry.DockerConfig(t, "secret")), registry.Push(t, "course:1", image.V1(t))

	wantText(t, s.exits(1, "check", policy, "--image", name, "--offline").stderr, name, "--offline")
	wantText(t, s.exits(1, "check", policy, "--image", name, "--memcheck", "valgrind").stderr, "install it in the image")
	wantText(t, s.run("contests").stderr, "nothing has been scored")

	for _, flags := range [][]string{{name, "--offline"}, {name}, {image.Layout(t)}, {registry.Host + "/absent:2", "--base", registry.Host + "/absent=" + image.Archive(t)}} {
		wantRows(t, s.rows(append([]string{"score", "lab", policy, class, "--image"}, flags...)...), imageScores())
	}
	wantEqual(t, "evaluations", s.value("SELECT count() FROM evaluations"), "6")

	srv := s.serve("--terminals").as(s.token("organiser"))
	pane := srv.pane(srv.mintTerminal("/v1/contests/double/terminals?task=double&entrant=bob&submission=1").Token)
	wantText(t, pane.run("cat $CPATH/course.h"), "#define TWO")
	wantRows(t, s.rows("score", "lab", policy, class), []row{{"entrant": "bob", "score": "50"}, {"entrant": "ann", "score": "0"}})
}

func TestAnHTTPWorkerGetsTheImageThatADockerfileMade(t *testing.T) {
	t.Parallel()
	testenv.RequireBuildah(t)
	policy, class, image := imageLab(t)
	s, base := newSite(t), image.Layout(t)
	own := []string{"score", "lab", policy, class, "--environment", "own", "--offline", "--no-wait"}
	wantText(t, s.exits(1, own...).stderr, "needs a Dockerfile")
	write(t, filepath.Dir(policy), "Dockerfile", "FROM localhost/course:1\nRUN mv /opt/course /opt/moved\nENV CPATH=/opt/moved\n")
	wantText(t, s.exits(1, own...).stderr, "Dockerfile:1", "--base localhost/course:1=REF")

	srv := s.serve("--stages", "dedup,grade,sink,api").as(s.token("organiser"))
	own = append(own, "--base", "localhost/course="+base)
	wantText(t, s.run(own...).stderr, "Building the Dockerfile")
	wantNone(t, s.run(own...).stderr, "Building the Dockerfile")
	worker := httpWorker(t, srv, s.token("worker")).command("worker")
	check(t, worker.Start())
	t.Cleanup(func() { _ = worker.Wait() })
	srv.until("/v1/contests/double", `"entrant":"ann","score":100,"provisional":false`)
}

func TestABenchmarkIsCheckedInItsOwnImage(t *testing.T) {
	s, dir := repairSite(t), filepath.Join(t.TempDir(), "tinybench")
	testenv.RequireBuildah(t)
	check(t, os.CopyFS(dir, os.DirFS(tinybench)))
	check(t, os.Remove(filepath.Join(dir, "Dockerfile")))
	bare := imagetest.Image{Layers: [][]byte{imagetest.Tools(t)}}.Layout(t)
	wantText(t, s.exits(1, "check", dir, "--image", bare).stderr, "no bash")
	base := "localhost/tools=" + imagetest.Image{Layers: [][]byte{imagetest.Tools(t, append(imagetest.Basics(), "gcc")...)}}.Layout(t)
	own := []string{"check", dir, "--bugs", "recfmt", "--environment", "own", "--offline", "--base", base}
	wantText(t, s.exits(1, own...).stderr, "needs a Dockerfile")
	write(t, dir, "Dockerfile", "FROM localhost/tools\n")
	wantRows(t, s.rows(own...), []row{{"status": "ok"}})
	write(t, dir, "recfmt/Dockerfile", "FROM localhost/tools\nRUN rm $(command -v gcc)\n")
	wantRows(t, s.rows(own...), []row{{"status": "broken_bug"}})
}

func TestEnvironmentFlagsThatContradictAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	policy, _ := smallLab(t)
	for _, flags := range []string{
		"--image oci:x --rootfs x", "--image oci:x --environment own", "--environment host --image oci:x", "--image oci:x --no-sandbox",
		"--environment other", "--environment own --base aa",
	} {
		s.exits(2, append([]string{"score", "lab", policy}, strings.Fields(flags)...)...)
	}
	s.run("check", policy, "--environment", "host", "--offline")
	if _, err := os.Stat(s.data); err == nil {
		t.Error("the data folder was made")
	}
}
