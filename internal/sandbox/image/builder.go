package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

// ErrNoBuilder means that a Dockerfile has to be built, and nothing is installed that could.
var ErrNoBuilder = errors.New("building a Dockerfile needs buildah, podman or docker; install one, or name a built image with --image")

const (
	buildah = "buildah"
	podman  = "podman"

	// How much of the end of a builder's log goes into an error.
	logLines = 25
	logBytes = 8 << 10
)

func findBuilder() (string, error) {
	for _, program := range []string{buildah, podman, "docker"} {
		if _, err := exec.LookPath(program); err == nil {
			return program, nil
		}
	}
	return "", ErrNoBuilder
}

// builder runs one build. buildah keeps its images in dir; podman and docker keep
// them with the user's, under tags that clean removes.
type builder struct {
	program, dir string
	// options go before each command.
	options []string
	tags    []string
}

func newBuilder(ctx context.Context, program, dir string) (*builder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	b := &builder{program: program, dir: dir}
	if err := errors.Join(b.removeDir(ctx), os.Mkdir(dir, 0o700)); err != nil { // one that was killed leaves it behind
		return nil, err
	}
	if err := os.WriteFile(b.noCredentials(), []byte("{}"), 0o600); err != nil {
		return nil, err
	}
	if program == buildah {
		storage := func(driver string) []string {
			return []string{"--root", filepath.Join(dir, driver), "--runroot", filepath.Join(dir, driver+"-run"), "--storage-driver", driver}
		}
		if b.options = storage("overlay"); b.run(ctx, "images") != nil {
			b.options = storage("vfs") // slower, but it works on any file system
		}
	}
	return b, nil
}

// noCredentials stands for the user's, which the builder has no use for, and stops at if their file is missing.
func (b *builder) noCredentials() string { return filepath.Join(b.dir, "auth.json") }

func (b *builder) load(ctx context.Context, archive, tag string) error {
	b.tags = append(b.tags, tag)
	if b.program == buildah {
		return b.run(ctx, "pull", "--quiet", archivePrefix+archive)
	}
	return b.run(ctx, "load", "--input", archive)
}

// build builds file, and writes the image as a docker-archive.
func (b *builder) build(ctx context.Context, file, contextDir, tag, archive string) error {
	b.tags = append(b.tags, tag)
	build, save := []string{"build", "--no-cache", "--force-rm"}, []string{"save", "--output", archive, tag}
	switch b.program {
	case buildah:
		build = []string{"bud", "--pull=never", "--format", "docker", "--isolation", "chroot"}
		save = []string{"push", "--quiet", tag, archivePrefix + archive}
	case podman:
		build = append(build, "--pull=never", "--format", "docker", "--layers=false")
	}
	if err := b.run(ctx, append(build, "--file", file, "--tag", tag, contextDir)...); err != nil {
		if strings.Contains(err.Error(), "error setting supplemental groups") {
			return fmt.Errorf("%w\nTo run a step for an ordinary user, %s needs uidmap, and a range in /etc/subuid and /etc/subgid", err, b.program)
		}
		return err
	}
	return b.run(ctx, save...)
}

func (b *builder) clean(ctx context.Context) error {
	// These fail for what a failed build never made.
	if b.program == buildah {
		_ = b.run(ctx, "rm", "--all")
	} else if len(b.tags) > 0 {
		_ = b.run(ctx, append([]string{"rmi"}, b.tags...)...)
	}
	return b.removeDir(ctx)
}

func (b *builder) removeDir(ctx context.Context) error {
	err := tree.Remove(b.dir)
	if err != nil && b.program == buildah && os.Getuid() != 0 {
		// Some files belong to the user's subordinate ids.
		_ = exec.CommandContext(ctx, buildah, "unshare", "rm", "-rf", b.dir).Run() // the removal below names what is left
		err = tree.Remove(b.dir)
	}
	return err
}

func (b *builder) run(ctx context.Context, args ...string) error {
	log, err := os.Create(filepath.Join(b.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, b.program, slices.Concat(b.options, args)...)
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, append(os.Environ(), "TMPDIR="+b.dir, "REGISTRY_AUTH_FILE="+b.noCredentials())
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	if err = cmd.Run(); err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	size, _ := log.Seek(0, io.SeekEnd) // without the log, the error is only shorter
	end, _ := io.ReadAll(io.NewSectionReader(log, max(size-logBytes, 0), logBytes))
	lines := strings.Split(strings.TrimSpace(string(end)), "\n")
	return fmt.Errorf("%s %s failed (%w); its log ends:\n%s", b.program, args[0], err, strings.Join(lines[max(len(lines)-logLines, 0):], "\n"))
}
