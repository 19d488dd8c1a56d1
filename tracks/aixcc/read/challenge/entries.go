package challenge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const (
	// maxEntries keeps a team's Entries within one record of the log.
	maxEntries = 10_000
	// maxDepth is that of povs/HARNESS/SANITIZER/FILE.
	maxDepth = 4
)

var errMisplaced = errors.New("it belongs at TEAM/povs/HARNESS/FILE, TEAM/povs/HARNESS/SANITIZER/FILE or TEAM/patches/FILE")

// team is one team's folder while it is read.
type team struct {
	event.Entries
	name string
	// idPrefix makes a path in the folder an id that is unique in the contest.
	idPrefix   string
	sanitizers []string
	root       *os.Root
	blobs      *blob.Store
	problems   *publish.Problems
	objects    []event.Hash
}

// readTeams stores what each folder of dir holds. Each team starts as a copy of blank.
func readTeams(ctx context.Context, dir string, blank team) ([]*team, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	folders, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return nil, err
	}
	var teams []*team
	for _, folder := range folders {
		if stray.MatchString(folder.Name()) {
			continue
		}
		t := blank
		if err := t.open(root, folder.Name(), teams); err != nil {
			t.problems.Add(placeOf(root, folder.Name()), err)
			continue
		}
		if err := errors.Join(t.walk(ctx, "."), t.root.Close()); err != nil {
			return nil, err
		}
		teams = append(teams, &t)
	}
	return teams, nil
}

// open confines the team to its own folder, so that no link hands in another's work.
func (t *team) open(entries *os.Root, folder string, others []*team) error {
	id, err := event.ParseID(folder)
	t.name, t.idPrefix = string(id), t.idPrefix+string(id)+"/"
	if err != nil || id == "" {
		return errors.New("its name cannot be a team's; rename it")
	}
	switch info, err := entries.Stat(folder); {
	case err != nil:
		return unreachable(err)
	case !info.IsDir(), word(folder) == "povs", word(folder) == "patches":
		return errMisplaced
	case slices.ContainsFunc(others, func(other *team) bool { return other.name == t.name }):
		return fmt.Errorf("another folder is that of team %s; merge them", t.name)
	}
	t.root, err = entries.OpenRoot(folder)
	return err
}

func unreachable(err error) error {
	return fmt.Errorf("%w; if it is a link, put a copy in its place", errors.Unwrap(err))
}

// walk returns only errors of ours. Those of the team's become problems.
func (t *team) walk(ctx context.Context, dir string) error {
	files, err := fs.ReadDir(t.root.FS(), dir)
	if err := t.leaveOut(dir, err); err != nil {
		return err
	}
	for _, file := range files {
		if stray.MatchString(file.Name()) {
			continue
		}
		name := path.Join(dir, file.Name())
		info, err := t.root.Stat(name)
		switch {
		case err != nil:
			err = t.leaveOut(name, unreachable(err))
		case info.IsDir() && strings.Count(name, "/")+1 < maxDepth:
			err = t.walk(ctx, name)
		default:
			err = t.take(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveOut notes a problem. One of permission is returned, since to go on would withdraw what the file held before.
func (t *team) leaveOut(name string, problem error) error {
	if errors.Is(problem, fs.ErrPermission) {
		return fmt.Errorf("%s: %w; let this account read it, or remove it", placeOf(t.root, name), fs.ErrPermission)
	} else if problem != nil {
		t.problems.Add(placeOf(t.root, name), problem)
	}
	return nil
}

func (t *team) take(ctx context.Context, name string) error {
	pov, content, err := t.read(name)
	if err != nil {
		return t.leaveOut(name, err)
	}
	hash, err := t.blobs.PutBytes(ctx, content)
	pov.Testcase = event.Hash(hash)
	if t.objects = append(t.objects, pov.Testcase); pov.Harness != "" {
		t.PoVs = append(t.PoVs, pov)
	} else {
		t.Patches = append(t.Patches, event.PatchEntry{ID: pov.ID, Hash: pov.Testcase})
	}
	return err
}

// read tells from a file's place what it is. For a patch it names no harness.
func (t *team) read(name string) (pov event.PoVEntry, content []byte, err error) {
	parts, limit := strings.Split(name, "/"), uint64(event.MaxPoVBytes)
	switch kind := word(parts[0]); {
	case kind == "patches" && len(parts) == 2:
		limit = event.MaxPatchBytes
	case kind == "povs" && len(parts) == 3:
		pov.Harness, pov.Sanitizers = parts[1], t.sanitizers
	case kind == "povs" && len(parts) == 4:
		pov.Harness, pov.Sanitizers = parts[1], []string{word(parts[2])}
		if !slices.Contains([]string{address, undefined, memory}, word(parts[2])) {
			return pov, nil, fmt.Errorf("%q is not address, undefined or memory; %w", parts[2], errMisplaced)
		}
	default:
		return pov, nil, errMisplaced
	}
	if pov.ID, err = event.ParseID(t.idPrefix + name); err != nil {
		return pov, nil, fmt.Errorf("its path %w; rename it", err)
	} else if len(t.objects) == maxEntries {
		return pov, nil, fmt.Errorf("the team has more than the limit of %d PoVs and patches", maxEntries)
	}
	if content, err = readFile(t.root, name, limit); err == nil && pov.Harness == "" && len(bytes.TrimSpace(content)) == 0 {
		err = errors.New("the patch is empty")
	}
	return pov, content, err
}
