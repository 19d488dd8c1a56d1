package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

func TestNewSaysWhatIsMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := New(t.Context())
	for _, want := range []string{"apt-get install bubblewrap", "--no-sandbox"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v lacks %q", err, want)
		}
	}
}

func TestPayloadInheritsNothing(t *testing.T) {
	t.Setenv("SECRET", "1")
	leaked := must(syscall.Open(os.DevNull, syscall.O_RDONLY, 0))
	defer syscall.Close(must(syscall.Dup(leaked))) //nolint:errcheck // nothing was written
	defer syscall.Close(leaked)                    //nolint:errcheck // nothing was written
	bothWays(t, func(t *testing.T, s *Sandbox) {
		spec := script(`/probe fds; echo "$SECRET$LD_PRELOAD$GOMAXPROCS$LANG" >/dev/stdout; ! (: </dev/tty)`, Limits{})
		spec.Processes[0].Env = []string{"LANG=C"}
		wantOutput(t, run(t, s, spec), "0 1 2 C\n")
	})
}

func TestPayloadIsUnprivileged(t *testing.T) {
	e := run(t, confined(t), script(`[ $(id -u) != 0 ] && ! grep -E '^Cap(Inh|Prm|Eff|Amb):.*[1-9a-f]' /proc/self/status &&
		! touch /x && ! touch /usr/x && ! touch /dev/x && ! ls /etc/shadow && ! ls /home && ! ls /etc/resolv.conf && id -un && uname -n`, Limits{}))
	wantOutput(t, e, "sandbox\nsandbox\n")
}

func TestOnlyNetworkReachesOurListener(t *testing.T) {
	s := confined(t)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	spec := script(fmt.Sprint("/probe connect ", listener.Addr().(*net.TCPAddr).Port), Limits{})
	for _, spec.Network = range []bool{false, true} {
		if e := run(t, s, spec); e.OK() != spec.Network {
			t.Errorf("with Network %v: %s", spec.Network, e)
		}
	}
}

func TestHiddenFolderIsUnseen(t *testing.T) {
	s := confined(t, "/usr/include")
	wantOutput(t, run(t, s, script("ls -A /usr/include; ! ls "+programs, Limits{})), "")
}

func TestReportIsOutOfReach(t *testing.T) {
	s := confined(t)
	e := run(t, s, script("for n in $(seq 64); do kill -$n $PPID; done; echo forged >/proc/$PPID/fd/4; exit 7", Limits{}))
	if e.Code != 7 {
		t.Errorf("%s, want exit status 7", e)
	}
	if e := run(t, Unconfined(), script("kill -9 $PPID", Limits{})); e.Signal != syscall.SIGKILL {
		t.Errorf("after killing the supervisor: %s, want SIGKILL", e)
	}
}

func TestProcessesShareOneSandbox(t *testing.T) {
	s := confined(t)
	spec := script("/probe queue 0 && /probe loopback 7000 && cat /tmp/a /dev/shm/b", Limits{})
	spec.Processes = append(spec.Processes, Process{Args: shell("echo a >/tmp/a; echo b >/dev/shm/b; /probe queue 1"), Delay: 20 * time.Millisecond})
	wantOutput(t, run(t, s, spec), "a\nb\n")
}

func TestPrivateSourcesAreLentAndReturned(t *testing.T) {
	s := confined(t)
	in, out := must(os.MkdirTemp(t.TempDir(), "")), must(os.MkdirTemp(t.TempDir(), ""))
	secret := filepath.Join(t.TempDir(), "secret")
	check(t, os.WriteFile(secret, []byte("s"), 0o600))
	check(t, os.WriteFile(in+"/a", []byte("a"), 0o644))
	check(t, os.MkdirAll(out+"/old", 0o755))
	check(t, os.WriteFile(out+"/old/f", nil, 0o444))
	spec := script(`cd /in/out && cat ../a ../secret - && ! touch ../b && ! (echo x >/dev/stdin) && echo x >old/f &&
		mkdir -p d/e && touch d/e/f && mkfifo p && chmod 0 d/e/f d/e d .`, Limits{},
		Mount{Source: in, Target: "/in"}, Mount{Source: secret, Target: "/in/secret"}, Mount{Source: out, Target: "/in/out", Writable: true})
	spec.Processes[0].Stdin = secret
	wantOutput(t, run(t, s, spec), "ass")
	check(t, os.CopyFS(t.TempDir(), os.DirFS(out)))
	if owner := must(os.Stat(out + "/d/e/f")).Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
		t.Errorf("left owned by %d", owner)
	}
	check(t, os.RemoveAll(out))
	if mode := must(os.Stat(secret)).Mode(); mode != 0o600 || len(must(os.ReadDir(in))) != 1 {
		t.Errorf("read-only sources changed; mode %v", mode)
	}
}

func TestConcurrentRunsShareSources(t *testing.T) {
	s := confined(t)
	in, out := must(os.MkdirTemp(t.TempDir(), "")), t.TempDir()
	var runs sync.WaitGroup
	for range 6 {
		runs.Go(func() {
			for range 4 {
				result, err := s.Run(t.Context(), script("ls /in && mktemp -p /out", Limits{}, Mount{Source: in, Target: "/in"}, Mount{Source: out, Target: "/out", Writable: true}))
				if err != nil || !result.Exits[0].OK() {
					t.Errorf("%v, %v", result.Exits, err)
				}
			}
		})
	}
	runs.Wait()
	if mode := must(os.Stat(in)).Mode().Perm(); mode != 0o700 || len(loans) != 0 {
		t.Errorf("left mode %v and %d loans", mode, len(loans))
	}
}

func TestTargetsBecomeSourcesWhereTheyStartAPath(t *testing.T) {
	mounts := []Mount{{Source: "/o", Target: "/work/out"}, {Source: "/h/work", Target: "/work"}}
	const text = "cc -I/work /work/out/a /work/outer '/work' P=/work:/work/b /works /x/work ./work"
	if got, want := toHost(text, mounts), "cc -I/h/work /o/a /h/work/outer '/h/work' P=/h/work:/h/work/b /works /x/work ./work"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestToolchainsWork(t *testing.T) {
	s := confined(t)
	const source = `echo '#include <stdlib.h>
		int main(int n, char **v) { int *p = malloc(4); if (n == 2) return p[1]; if (n == 3 && *p) return 1; p = 0; return 0; }' >a.c; `
	for _, c := range []struct{ tool, script, want string }{
		{"gcc", "gcc -fsanitize=address a.c && (./a.out 2; ./a.out)", "LeakSanitizer: detected"},
		{"clang", "clang -fsanitize=memory a.c && ./a.out 2 3", "use-of-uninitialized-value"},
		{"valgrind", "gcc a.c && valgrind ./a.out 2", "Invalid read"},
		{"gdb", "gcc -g a.c && gdb -batch -ex 'b main' -ex run -ex bt ./a.out", "#0  main"},
		{"python3", "python3 -c 'import multiprocessing as m; m.Lock(); print(6*7)'", "42"},
		{"java", `echo 'class A { public static void main(String[] a) { System.out.println(6*7); } }' >A.java; java A.java`, "42"},
		{"mvn", "! ls /etc/maven/settings.xml && mvn --version", "Apache Maven"},
	} {
		t.Run(c.tool, func(t *testing.T) {
			testenv.Require(t, c.tool)
			spec := script(source+c.script, Limits{CPU: time.Minute})
			spec.Processes[0].MergeOutput = true
			if e := run(t, s, spec); !strings.Contains(string(e.Stdout), c.want) {
				t.Errorf("%s, without %q in:\n%s", e, c.want, e.Stdout)
			}
		})
	}
}

func TestJavaKnowsItsHomeAndHostAndWhomToTrust(t *testing.T) {
	testenv.Require(t, "java")
	spec := script(`echo 'import javax.net.ssl.*; class A { public static void main(String[] a) throws Exception {
		var f = TrustManagerFactory.getInstance("PKIX"); f.init((java.security.KeyStore) null);
		System.out.print(System.getProperty("user.home") + " " + java.net.InetAddress.getLocalHost() + " " +
			(((X509TrustManager) f.getTrustManagers()[0]).getAcceptedIssuers().length > 0)); } }' >A.java; java A.java`, Limits{CPU: time.Minute})
	spec.Home, spec.Network = "/root", true
	wantOutput(t, run(t, confined(t), spec), "/root sandbox/127.0.0.1 true")
}

func TestSupervisorStartsBeforeOtherPackages(t *testing.T) {
	cmd := exec.Command("/proc/self/exe", supervisor.Flag)
	cmd.Env = append(supervisor.Environment(), "GODEBUG=inittrace=1")
	if trace, _ := cmd.CombinedOutput(); !strings.Contains(string(trace), "init os @") || strings.Contains(string(trace), "init unicode @") {
		t.Errorf("want the supervisor to take over between os and unicode:\n%s", trace)
	}
}
