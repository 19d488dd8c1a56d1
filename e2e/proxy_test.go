package e2e

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/internal/stream/tlsconf"
	"github.com/scoreline/scoreline/internal/stream/tlsconf/tlstest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

const (
	nginx = "/usr/sbin/nginx"
	// nginxMain stands in for the system's nginx.conf, which includes the documented file.
	nginxMain = `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	uwsgi_temp_path uwsgi;
	scgi_temp_path scgi;
	access_log off;
	include scoreline.conf;
}
`
)

// behindNginx returns the server as it is seen through nginx, and the path of
// nginx's log. Of the settings in the docs, only addresses and paths are changed.
func (srv *server) behindNginx() (front *server, accessLog string) {
	t := srv.t
	t.Helper()
	dir := t.TempDir()
	socket, accessLog := filepath.Join(dir, "s"), filepath.Join(dir, "access.log")
	ca, cert, key := tlstest.New().Files(t)
	_, settings, _ := strings.Cut(read(t, "../docs/cluster.md"), "```nginx\n")
	settings, _, _ = strings.Cut(settings, "```")
	for documented, here := range map[string]string{
		"listen 443": "listen unix:" + socket, "http://127.0.0.1:8000": srv.url, "/var/log/nginx/scoreline.log": accessLog,
		"/etc/ssl/certs/scores.pem": cert, "/etc/ssl/private/scores.key": key,
	} {
		wantText(t, settings, documented)
		settings = strings.Replace(settings, documented, here, 1)
	}
	write(t, dir, "scoreline.conf", settings)
	cmd := exec.CommandContext(t.Context(), nginx, "-p", dir, "-e", "stderr", "-c", write(t, dir, "nginx.conf", nginxMain))
	cmd.Stderr = os.Stderr
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	eventually(t, "nginx listens", func() bool {
		conn, err := dial(t.Context(), "", "")
		return err == nil && conn.Close() == nil
	})
	authorities, err := tlsconf.Authorities(ca)
	check(t, err)
	client := &http.Client{Transport: &http.Transport{DialContext: dial, TLSClientConfig: &tls.Config{RootCAs: authorities}}}
	return &server{t: t, url: "https://127.0.0.1:8443", client: client}, accessLog
}

func TestBehindNginx(t *testing.T) {
	testenv.Require(t, nginx)
	s := terminalSite(t)
	public, accessLog := s.serve("--terminals").behindNginx()
	status, _ := public.do(http.MethodGet, "/v1/status", nil)
	wantEqual(t, "status while there is no token", status, http.StatusForbidden)

	organiser := public.as(s.token("organiser"))
	wantText(t, organiser.get("/v1/me"), "organiser")
	wantNone(t, public.get("/v1/me"), "organiser")
	wantText(t, public.get("/"), "<html")

	next := organiser.follow("/v1/contests/c/events")
	wantText(t, next(), "bob")
	s.run("override", "c", "points", "--entrant", "bob", "--value", "4321", "--reason", "a bonus")
	eventually(t, "the stream tells of the bonus", func() bool { return strings.Contains(next(), `"score":43`) })

	chatter := strings.Repeat(`{"msg": "`+strings.Repeat("x", 100_000)+"\"}\n", 1000)
	log := chatter + read(t, "../testdata/aixcc/round-1/audit.jsonl")
	status, body := organiser.do(http.MethodPost, "/v1/contests/round-1/audit", strings.NewReader(log))
	wantEqual(t, "status of a 100 MB upload, with "+body, status, http.StatusAccepted)

	pass := organiser.mintTerminal(bobsWork)
	pane := public.pane(pass.Token, public.url)
	wantEqual(t, "status of a terminal", pane.status, http.StatusSwitchingProtocols)
	wantText(t, pane.run("cat data.txt"), "some data")
	check(t, pane.conn.CloseNow())
	eventually(t, "nginx logs the terminal", func() bool { return strings.Contains(read(t, accessLog), " /terminal") })
	wantNone(t, read(t, accessLog), pass.Token)
}
