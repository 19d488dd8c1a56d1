package chdb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestDataSurvivesRestartAndMove(t *testing.T) {
	t.Chdir(engineDir(t))
	const awkward = `a b & <c> "d" 'é' %41 $HOME`
	engine := start(t, awkward)
	fill(t, engine.Endpoint())
	check(t, engine.Close())
	<-engine.Done()
	check(t, engine.Err())

	check(t, os.Rename(awkward, "-moved"))
	wantFilled(t, start(t, "-moved").Endpoint())
}

func TestDataSurvivesKilledOwner(t *testing.T) {
	dir := engineDir(t)
	o := spawnOwner(t, dir)
	fill(t, o.endpoint(t))
	o.kill()
	wantFilled(t, start(t, dir).Endpoint())
}

func TestEngineDiesWithItsOwner(t *testing.T) {
	dir := engineDir(t)
	o := spawnOwner(t, dir)
	o.endpoint(t)
	store := existingLock(filepath.Join(dir, storeDir, "status"))
	defer store.Close()
	gone := func() bool {
		unlocked, err := store.TryLock()
		check(t, err)
		return unlocked
	}
	if gone() {
		t.Fatal("a running engine does not lock its store")
	}
	o.kill()
	eventually(t, "the engine is gone", gone)
}

func TestEngineMissesCtrlC(t *testing.T) {
	o := spawnOwner(t, engineDir(t))
	ep := o.endpoint(t)
	check(t, syscall.Kill(-o.cmd.Process.Pid, syscall.SIGINT))
	fill(t, ep)
	wantFilled(t, ep)
}

func TestEngineOutlivesClientsThatHangUp(t *testing.T) {
	engine := start(t, engineDir(t))
	// Few starts leave a thread open to SIGPIPE, so a hang-up alone would seldom show it.
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", engine.process.cmd.Process.Pid)); err == nil {
		_, mask, _ := strings.Cut(string(status), "SigIgn:")
		var ignored uint64
		if _, err := fmt.Sscanf(mask, "%x", &ignored); err != nil || ignored&(1<<(syscall.SIGPIPE-1)) == 0 {
			t.Errorf("the engine ignores the signals %x, and not SIGPIPE (%v)", ignored, err)
		}
	}

	ep := engine.Endpoint()
	db := connect(t, ep.Writer)
	address, err := url.Parse(ep.Writer)
	check(t, err)
	// The engine writes the answer in pieces, so some meet a socket that its peer has reset.
	address.RawQuery = url.Values{"query": {"SELECT number, sleep(0.1) FROM numbers(2000000) SETTINGS max_block_size = 1000000"}}.Encode()
	address.Path = "/"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address.String(), nil)
	check(t, err)
	password, _ := address.User.Password()
	request.SetBasicAuth(address.User.Username(), password)

	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.Host)
	check(t, err)
	check(t, request.Write(conn))
	check(t, conn.Close())
	eventually(t, "the engine has given the query up", func() bool {
		return value(t, db, "SELECT count() FROM system.errors WHERE name = 'NETWORK_ERROR'") != "0"
	})
	fill(t, ep)
	wantFilled(t, ep)
}

func TestKilledFirstStartStartsAgain(t *testing.T) {
	for _, moment := range []string{usersFile, "store/tmp", "store/status"} {
		t.Run(filepath.Base(moment), func(t *testing.T) {
			dir := engineDir(t)
			o := spawnOwner(t, dir)
			eventually(t, moment+" exists", func() bool {
				_, err := os.Stat(filepath.Join(dir, moment))
				return err == nil
			})
			o.kill()
			ep := start(t, dir).Endpoint()
			fill(t, ep)
			wantFilled(t, ep)
		})
	}
}

func TestDeathIsReported(t *testing.T) {
	dir := engineDir(t)
	engine := start(t, dir)
	_, release, err := Attach(t.Context(), dir)
	check(t, err)
	defer release()
	check(t, engine.Err())

	_, _ = connect(t, engine.Endpoint().Writer).ExecContext(t.Context(), "KILL QUERY WHERE query LIKE 'SELECT count() FROM numbers()%'")
	<-engine.Done()
	wantMention(t, engine.Err(), "the ClickHouse engine stopped", "cancelled")
	wantNotRunning(t, dir)
	check(t, engine.Close()) // does not wait for the guest
}

func TestTakenPortIsRetried(t *testing.T) {
	dir := engineDir(t)
	library, err := Installed()
	check(t, err)
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer stranger.Close()
	taken, _ := stranger.Listener.Addr().(*net.TCPAddr)

	picks := 0
	p, ep, err := launch(t.Context(), dir, library, func() (int, error) {
		if picks++; picks == 1 {
			return taken.Port, nil
		}
		return freePort()
	})
	check(t, err)
	defer p.stop()
	fill(t, ep)
}

func TestCancelledStartLeavesTheFolderFree(t *testing.T) {
	dir := engineDir(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, dir, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("Start = %v, want context.Canceled", err)
	}
	start(t, dir)
}

func TestUnloadableLibraryIsExplained(t *testing.T) {
	library := filepath.Join(t.TempDir(), libraryFile)
	check(t, os.WriteFile(library, []byte("not a library"), 0o600))
	t.Setenv(libraryVariable, library)
	_, err := Start(t.Context(), t.TempDir(), nil)
	wantMention(t, err, library+" is not a chDB library", "unset CHDB_LIB_PATH", "--clickhouse")
}
