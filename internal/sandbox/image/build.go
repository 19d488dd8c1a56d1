package image

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/sandbox/dockerfile"
)

// Defaults make a plain stand-in, one with no SRC variable, more like the base that it stands for.
type Defaults struct {
	// Env is added, but for the variables that the stand-in sets.
	Env     []string
	WorkDir string
}

func (d Defaults) apply(config *v1.Config) {
	sets := func(name string) bool {
		return slices.ContainsFunc(config.Env, func(set string) bool { return strings.HasPrefix(set, name+"=") })
	}
	if sets("SRC") {
		return
	}
	for _, variable := range d.Env {
		if name, _, _ := strings.Cut(variable, "="); !sets(name) {
			config.Env = append(config.Env, variable)
		}
	}
	if d.WorkDir != "" {
		config.WorkingDir = d.WorkDir
	}
}

// build is a Dockerfile whose bases are stored.
type build struct {
	dir  string
	file *dockerfile.File
	// bases has the config of each image that the file names.
	bases map[string]*v1.ConfigFile
	// key changes with all that the builder is given.
	key string
}

// Build builds the Dockerfile in dir with an installed builder, unless it has built
// the same before, and returns the image's id. Its RUN steps are not sandboxed.
func (s *Store) Build(ctx context.Context, dir string, defaults Defaults) (string, error) {
	program, missing := findBuilder()
	planner := *s
	planner.Offline = s.Offline || missing != nil // only an earlier build can help, so nothing is worth pulling
	b, err := planner.plan(ctx, dir, defaults)
	if err != nil {
		if missing != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", missing
		}
		return "", err
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(s.Dir, "building.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	id := s.recall(b.key)
	if stored, err := s.whole(ctx, id); stored || err != nil {
		return id, err
	} else if missing != nil {
		return "", missing
	}
	fmt.Fprintf(s.Progress, "Building the Dockerfile of %s with %s\n", filepath.Base(b.dir), program)
	if id, err = s.run(ctx, program, b); err != nil {
		return "", err
	}
	return id, s.remember(b.key, id)
}

func (s *Store) plan(ctx context.Context, dir string, defaults Defaults) (*build, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "Dockerfile"))
	if err != nil {
		return nil, err
	}
	b := &build{dir: dir, bases: map[string]*v1.ConfigFile{}}
	if b.file, err = dockerfile.Parse(text); err != nil {
		return nil, err
	}
	sum, all := sha256.New(), false
	fmt.Fprintf(sum, "%q %q\n", text, defaults)
	for _, use := range b.file.Images {
		if b.bases[use.Name] != nil {
			continue
		}
		id, err := s.FetchNamed(ctx, use.Name)
		if err != nil {
			return nil, fmt.Errorf("Dockerfile:%d: %w", use.Line, err) //nolint:staticcheck // It starts with a file's name.
		}
		config, err := loadConfig(ctx, s.Blobs, id)
		if err != nil {
			return nil, err
		}
		if _, replaced := s.Bases.find(use.Name); replaced {
			defaults.apply(&config.Config)
		}
		b.bases[use.Name], all = config, all || len(config.Config.OnBuild) > 0
		fmt.Fprintf(sum, "%s %q\n", id, config.Config.Env)
	}
	// Only what the file can read counts, so that a new submission beside it causes no new build.
	reads := func(name string, entry fs.DirEntry) bool {
		keep := !s.isPrivate(entry) && (all || name == ".dockerignore" || b.file.MayRead(name))
		all = all || keep && entry.Type() == fs.ModeSymlink // it may point at anything
		return keep
	}
	before := all
	err = tree.Pack(sum, os.DirFS(dir), reads)
	if err == nil && all != before {
		err = tree.Pack(sum, os.DirFS(dir), reads)
	}
	b.key = fmt.Sprintf("build %x", sum.Sum(nil))
	return b, err
}

// run gives the builder a Dockerfile that names only images which it has been handed. It needs the lock.
func (s *Store) run(ctx context.Context, program string, b *build) (id string, err error) {
	tool, err := newBuilder(ctx, program, filepath.Join(s.Dir, "building"))
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, tool.clean(context.WithoutCancel(ctx))) }()
	repository, tags := "localhost/scoreline-"+strings.ToLower(rand.Text()), map[string]string{}
	archive, file := filepath.Join(tool.dir, "image.tar"), filepath.Join(tool.dir, "Dockerfile")
	for name, config := range b.bases {
		tags[name] = fmt.Sprint(repository, ":base", len(tags))
		if err := s.writeArchive(ctx, archive, tags[name], config); err != nil {
			return "", err
		}
		if err := errors.Join(tool.load(ctx, archive, tags[name]), os.Remove(archive)); err != nil {
			return "", err
		}
	}
	if err := os.WriteFile(file, b.file.Renamed(tags), 0o600); err != nil {
		return "", err
	}
	if err := tool.build(ctx, file, b.dir, repository+":built", archive); err != nil {
		return "", err
	}
	return s.readArchive(ctx, archive)
}
