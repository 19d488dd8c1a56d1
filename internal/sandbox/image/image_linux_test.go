package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/internal/sandbox/image/imagetest"
	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

var file, symlink = imagetest.File, imagetest.Symlink

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("error = %v, want %q in it", err, phrase)
		}
	}
}

func newStore(t *testing.T) *Store {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	dir := t.TempDir()
	return &Store{Blobs: must(blob.Open(t.Context(), dir+"/blobs", "")), Dir: dir + "/images", Private: dir, Progress: io.Discard}
}

// layers makes an image with a stub of a shell under its layers.
func layers(t *testing.T, each ...[]imagetest.Entry) imagetest.Image {
	t.Helper()
	img := imagetest.Image{Layers: [][]byte{imagetest.Layer(t, file("bin/sh", "stub"))}}
	for _, entries := range each {
		img.Layers = append(img.Layers, imagetest.Layer(t, entries...))
	}
	return img
}

func unpacked(t *testing.T, s *Store, id string) (sandbox.Image, error) {
	t.Helper()
	dir := t.TempDir()
	if err := Unpack(t.Context(), s.Blobs, id, dir, io.Discard); err != nil {
		return sandbox.Image{}, err
	}
	return Open(dir)
}

func special(kind byte, name, target string, mode int64) imagetest.Entry {
	return imagetest.Entry{Header: tar.Header{Typeflag: kind, Name: name, Linkname: target, Mode: mode, Uid: 1234, Gid: 1234}}
}

func TestAllSourcesGiveOneID(t *testing.T) {
	img, other := layers(t, []imagetest.Entry{file("a", "a")}), layers(t)
	img.Env, img.WorkDir, other.Architecture = []string{"A=b"}, "/src", "s390x"
	registry := imagetest.NewRegistry(t, "")
	index := mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: other.V1(t), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "s390x"}}},
		mutate.IndexAddendum{Add: img.V1(t), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: runtime.GOARCH}}})
	for _, ref := range []string{img.Layout(t), img.Layout(t) + ":test", img.Archive(t), registry.Push(t, "one:1", img.V1(t)), registry.Push(t, "both:1", index)} {
		s := newStore(t)
		id := must(s.Fetch(t.Context(), ref))
		got := must(unpacked(t, s, id))
		if id != must(img.V1(t).ConfigName()).Hex || !Has(got.Dir, "a") || got.WorkDir != "/src" || !slices.Equal(got.Env, img.Env) {
			t.Errorf("%s gives %s, %+v", ref, id, got)
		}
	}
}

func TestLayersApplyInOrderAndGiveNoPrivilege(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	outside := t.TempDir()
	s := newStore(t)
	img := layers(t, []imagetest.Entry{
		file("gone", ""), file("opaque/old", ""), file("first", "old"), special(tar.TypeLink, "second", "first", 0),
		imagetest.Dir("usr/lib"), symlink("lib", "usr/lib"), symlink("out", outside), symlink("up", "../.."),
		special(tar.TypeDir, "root", "", 0o500), special(tar.TypeReg, "root/secret", "", 0), special(tar.TypeReg, "su", "", 0o6750), special(tar.TypeChar, "disk", "", 0o666),
	}, []imagetest.Entry{
		file(".wh.gone", ""), file("opaque/new", ""), file("opaque/.wh..wh..opq", ""), special(tar.TypeLink, "third", "first", 0), file("first", "new"),
		file("lib/through", ""), file("out/escaped", ""), file("up/climbed", ""),
	})
	root := must(unpacked(t, s, must(s.Fetch(t.Context(), img.Layout(t))))).Dir
	got := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		info := must(entry.Info())
		if int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() || info.IsDir() && info.Mode().Perm() != 0o755 {
			t.Errorf("%s is not ours, or has mode %v", name, info.Mode())
		}
		if !info.IsDir() && info.Mode().Type() != fs.ModeSymlink {
			got[name] = fmt.Sprintf("%o%s", info.Mode(), must(os.ReadFile(filepath.Join(root, name))))
		}
		return err
	}))
	want := map[string]string{"bin/sh": "755stub", "opaque/new": "755", "first": "755new", "second": "755old", "third": "755old", "usr/lib/through": "755",
		outside[1:] + "/escaped": "755", "climbed": "755", "root/secret": "644", "su": "755", "disk": "644"}
	if diff := cmp.Diff(want, got); diff != "" || len(must(os.ReadDir(outside))) > 0 {
		t.Errorf("the files differ, or one is outside the image: %s", diff)
	}
}

func TestAnOrdinaryUserGetsTheSame(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests run as one")
	}
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=TestLayersApply|TestAFolder", "-test.v")
	cmd.Dir, cmd.Env = "/", []string{"HOME=/nonexistent"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if output, err := cmd.CombinedOutput(); err != nil || strings.Count(string(output), "--- PASS") != 2 {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestBadImagesAreRefusedWithTheCure(t *testing.T) {
	with := func(entry imagetest.Entry) string { return layers(t, []imagetest.Entry{entry}).Layout(t) }
	huge, foreign, deep := file("huge", ""), layers(t), layers(t)
	huge.Size, foreign.Architecture, deep.Layers = maxBytes+1, "s390x", slices.Repeat(deep.Layers, maxLayers+1)
	spoil := func(ref, from, to string) string {
		_, path, _ := strings.Cut(ref, ":")
		for _, name := range append(must(filepath.Glob(path+"/blobs/*/*")), path) {
			if content, err := os.ReadFile(name); err == nil {
				check(t, os.WriteFile(name, []byte(strings.ReplaceAll(string(content), from, to)), 0o600))
			}
		}
		return ref
	}
	for ref, want := range map[string]string{
		with(file("../x", "")):                                     "leaves the image",
		with(file("/a/../../x", "")):                               "leaves the image",
		with(file(".wh...", "")):                                   "leaves the image",
		with(special(tar.TypeLink, "x", "../x", 0)):                "leaves the image",
		with(special(tar.TypeLink, "x", must(os.Executable()), 0)): "not in the image",
		with(huge):                   "limit of 64 GiB",
		with(file("bin/.wh.sh", "")): "no /bin/sh",
		with(symlink("bin/sh", must(os.Executable()))): "no /bin/sh",
		foreign.Archive(t): "use one for linux/",
		deep.Layout(t):     "limit is 256",
		spoil(layers(t).Layout(t), "stub", "stab"):   "layer 1 is damaged",
		spoil(layers(t).Archive(t), "stub", "stab"):  "damaged",
		spoil(layers(t).Layout(t), "linux", "Linux"): "config is damaged",
		layers(t).Layout(t) + ":other":               `its tags are ["test"]`,
		"oci:" + t.TempDir():                         "index.json",
		"docker-archive:" + os.DevNull:               "docker save",
		"127.0.0.1:1/Not A Name":                     "not a name",
	} {
		s := newStore(t)
		id, err := s.Fetch(t.Context(), ref)
		if err == nil {
			_, err = unpacked(t, s, id)
		}
		wantError(t, err, want)
	}
	wantError(t, (&budget{entries: maxEntries}).admit(&tar.Header{Name: "x"}), "limit of 4000000 files")
}

func TestPullsNeedCredentialsAndAreRememberedAndMended(t *testing.T) {
	s, registry, img := newStore(t), imagetest.NewRegistry(t, "right"), layers(t, []imagetest.Entry{file("a", "a")}).V1(t)
	ref := registry.Push(t, "base:1", img)
	fetch := func(offline bool) (string, error) { s.Offline = offline; return s.Fetch(t.Context(), ref) }
	t.Setenv("DOCKER_CONFIG", registry.DockerConfig(t, "wrong"))
	_, err := fetch(false)
	wantError(t, err, "docker login "+registry.Host)
	t.Setenv("DOCKER_CONFIG", registry.DockerConfig(t, "right"))
	_, err = s.Fetch(t.Context(), registry.Host+"/absent")
	wantError(t, err, "does not have it")
	_, err = fetch(true)
	wantError(t, err, ref, "--offline")

	id := must(fetch(false))
	if before := registry.Requests.Load(); must(fetch(true)) != id || registry.Requests.Load() != before {
		t.Error("--offline gave another image, or asked the registry")
	}
	layer := must(s.Blobs.Path(t.Context(), must(img.ConfigFile()).RootFS.DiffIDs[1].Hex))
	damage := func() { check(t, os.WriteFile(layer, []byte("damaged"), 0o600)) }
	for _, c := range []struct {
		harm   func()
		layers int64
	}{{func() {}, 0}, {func() { check(t, os.Remove(layer)) }, 1}, {damage, 1}, {func() {
		damage()
		_, err := unpacked(t, s, id)
		wantError(t, err, "corrupt", "again")
	}, 1}} {
		c.harm()
		registry.Downloads.Store(0)
		if must(unpacked(t, s, must(fetch(false)))); registry.Downloads.Load() != 1+c.layers {
			t.Errorf("%d downloads, want the config and %d layers", registry.Downloads.Load(), c.layers)
		}
	}
}

func TestAFolderIsNamedByItsContent(t *testing.T) {
	s := newStore(t)
	id := func(name, content string) string {
		dir := t.TempDir()
		for name, content := range map[string]string{"bin/sh": "stub", name: content} {
			check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
		}
		check(t, os.Link(dir+"/bin/sh", dir+"/bin/ash"))
		if os.Getuid() != 0 {
			check(t, os.WriteFile(dir+"/unreadable", []byte(dir), 0))
		}
		return must(s.Folder(t.Context(), dir))
	}
	first := id("a", "1")
	if id("a", "1") != first || id("a", "2") == first || id("proc/x", "1") != id("proc/y", "2") {
		t.Error("the id does not follow the content")
	}
	if root := must(unpacked(t, s, first)).Dir; !Has(root, "a") || !Has(root, "bin/ash") {
		t.Error("a file is missing")
	}
	_, err := s.Folder(t.Context(), t.TempDir())
	wantError(t, err, "/bin/sh")
}

func TestTheClosestStandInIsFound(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	bases := must(ParseBases([]string{"debian=any", "docker.io/library/debian:12=twelve", "localhost:1/aa" + digest + "=pinned"}))
	for name, want := range map[string]string{
		"debian": "any", "docker.io/debian:11": "any", "debian" + digest: "any", "debian:12": "twelve", "debian:12" + digest: "twelve",
		"localhost:1/aa" + digest: "pinned", "localhost:1/aa": "", "other/debian": "",
	} {
		if got, _ := bases.find(name); got != want {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
	for _, pairs := range [][]string{{"debian"}, {"=x"}, {"debian=a", "library/debian=b"}} {
		if _, err := ParseBases(pairs); err == nil {
			t.Errorf("%q is accepted", pairs)
		}
	}
}

func TestADockerfileIsBuiltOnce(t *testing.T) {
	testenv.RequireBuildah(t)
	s, dir, registry := newStore(t), t.TempDir(), imagetest.NewRegistry(t, "")
	s.Bases = must(ParseBases([]string{registry.Host + "/base=" + imagetest.Image{Layers: [][]byte{imagetest.Tools(t)}}.Layout(t)}))
	extra := registry.Push(t, "extra:1", layers(t, []imagetest.Entry{file("extra", "")}).V1(t))
	write := func(name, content string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)) }
	build := func() (string, error) {
		return s.Build(t.Context(), dir, Defaults{Env: []string{"SRC=/src"}, WorkDir: "/src"})
	}
	from := "ARG TAG=7\nFROM " + registry.Host + "/base:${TAG}\n"
	write("Dockerfile", from+"COPY --from="+extra+" /extra /\nCOPY note $SRC/\nRUN . ./note && echo >$NAME\nENV A=b\n")
	write("note", "NAME=one")
	id := must(build())
	if got := must(unpacked(t, s, id)); !Has(got.Dir, "src/one") || !Has(got.Dir, "extra") || got.WorkDir != "/src" || !slices.Contains(got.Env, "A=b") {
		t.Errorf("image = %+v", got)
	}

	path := os.Getenv("PATH")
	t.Setenv("PATH", t.TempDir())
	if write("unread", ""); must(build()) != id {
		t.Error("a file that no step reads changed the image")
	}
	write("note", "NAME=two")
	if _, err := build(); !errors.Is(err, ErrNoBuilder) {
		t.Errorf("error = %v, want ErrNoBuilder", err)
	}

	t.Setenv("PATH", path)
	write("Dockerfile", from+"RUN echo no $((6*7)); exit 3\n")
	_, err := build()
	wantError(t, err, "no 42")
	write("Dockerfile", "\nFROM "+registry.Host+"/absent\n")
	_, err = build()
	wantError(t, err, "Dockerfile:2", "--base "+registry.Host+"/absent=REF")
	if _, err := os.Stat(s.Dir + "/building"); err == nil {
		t.Error("the builder's files are left")
	}
}
