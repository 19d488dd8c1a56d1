package sandbox

import (
	"os"
	"path/filepath"
	"testing"
)

// inImage is script for an image that borrows the host's programs.
func inImage(t *testing.T, root, text string) Spec {
	spec := script(text, Limits{})
	for _, m := range hostMounts([]string{"/usr", "/bin", "/lib*"}) {
		spec.Mounts = append(spec.Mounts, m)
		check(t, os.MkdirAll(filepath.Join(root, m.Target), 0o755))
	}
	return spec
}

func TestImageNeedsNoLibcOrMountPoints(t *testing.T) {
	overlayOrNot(t, func(t *testing.T, s *Sandbox) {
		root := must(os.MkdirTemp(t.TempDir(), ""))
		check(t, os.MkdirAll(root+"/opt/app", 0o755))
		spec := Spec{Mounts: []Mount{{Source: probe(), Target: "/opt/app/bin/probe"}}, Processes: []Process{{Args: []string{"/opt/app/bin/probe", "fds"}}}}
		wantOutput(t, run(t, s.In(Image{Dir: root}), spec), "0 1 2 ")
	})
}

func TestImageGivesItsVariablesAndFolder(t *testing.T) {
	overlayOrNot(t, func(t *testing.T, s *Sandbox) {
		root := folderOf(t, "app/a")
		s = s.In(Image{Dir: root, Env: []string{"LANG=C", "A=image", "B=image", "HOME=/theirs"}, WorkDir: "/app"})
		spec := inImage(t, root, "echo $LANG $A $B $HOME $PWD")
		spec.Processes[0].Env = []string{"B=own"}
		wantOutput(t, run(t, s, spec), "C image own /tmp /tmp\n")
		spec.Home, spec.InWorkDir = "/root", true
		wantOutput(t, run(t, s, spec), "C image own /root /app\n")
	})
}

func TestImageKnowsThePayloadsNames(t *testing.T) {
	overlayOrNot(t, func(t *testing.T, s *Sandbox) {
		root := folderOf(t, "etc/ld.so.preload")
		check(t, os.WriteFile(root+"/etc/passwd", []byte("theirs:x:7:7::/:/bin/sh\n"), 0o644))
		for _, name := range []string{"etc/hosts", "etc/resolv.conf", "proc"} {
			check(t, os.Symlink("/run/nowhere", filepath.Join(root, name)))
		}
		spec := inImage(t, root, `id -un; id -gn; id -u theirs; getent passwd sandbox | cut -d: -f6; [ ! -L /proc ] && [ ! -s /etc/ld.so.preload ] &&
			getent hosts localhost sandbox >/dev/null && { cat /etc/resolv.conf || true; }`)
		spec.Home = "/root"
		const want = "sandbox\nsandbox\n7\n/root\n"
		wantOutput(t, run(t, s.In(Image{Dir: root}), spec), want)
		spec.Network = true
		resolver, _ := os.ReadFile("/etc/resolv.conf")
		wantOutput(t, run(t, s.In(Image{Dir: root}), spec), want+string(resolver))
	})
}

func TestWritableRootLastsForOneRun(t *testing.T) {
	overlayOrNot(t, func(t *testing.T, s *Sandbox) {
		root := folderOf(t, "opt/a")
		s = s.In(Image{Dir: root})
		spec := inImage(t, root, "echo x >>/opt/a && mkdir /new && ! mv /proc /new")
		for _, spec.WritableRoot = range []bool{false, true, true} {
			if e := run(t, s, spec); e.OK() != (spec.WritableRoot && s.overlays != nil) {
				t.Errorf("with WritableRoot %v: %s, %s", spec.WritableRoot, e, e.Stderr)
			}
		}
		spec = inImage(t, root, "head -c 900000 /dev/zero | tee /a /b /c >/dev/null")
		spec.WritableRoot, spec.Limits.DiskBytes = true, 1<<20
		if e := run(t, s, spec); s.overlays != nil && e.Exceeded != DiskLimit {
			t.Errorf("after filling the image: %s", e)
		}
		wantOutput(t, run(t, s, inImage(t, root, "cat /opt/a; [ ! -e /new ]")), "opt/a ")
	})
}

func TestTheHostsRootAsAnImageIsNeverThePayloads(t *testing.T) {
	spec := script("[ ! -w /usr ] && ! chmod u+w /usr", Limits{})
	spec.WritableRoot = true
	wantOutput(t, run(t, confined(t).In(Image{Dir: "/"}), spec), "")
}
