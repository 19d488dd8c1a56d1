package archive

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

const maxManifestBytes = 1 << 20

// ErrTooLarge is returned by Open for an archive that unpacks to more than its limit.
var ErrTooLarge = errors.New("unpacks to more than the limit")

// Archive is a file that has been checked from end to end.
type Archive struct {
	Manifest
	// Boards has each run's leaderboard as it was exported.
	Boards map[string]*schemas.Standings

	file          *os.File
	registry      grading.Registry
	tables, blobs map[string]*zip.File
	// room is what is left of the limit on unpacked bytes.
	room uint64

	facts map[string]bool // by id
	jobs  map[string]bool // the keys that answers name
	turns []turn          // by row of facts
}

// Open reads and checks all of an archive, whose files and events must unpack to
// no more than limit bytes.
func Open(ctx context.Context, path string, registry grading.Registry, limit uint64) (*Archive, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is not an ordinary file", path), err, file.Close())
	}
	a := &Archive{file: file, registry: registry, room: limit}
	switch err = a.check(ctx, info.Size()); {
	case err == nil:
		return a, nil
	case errors.Is(err, ErrTooLarge):
		err = fmt.Errorf("%s %w of %s", path, ErrTooLarge, humanize.IBytes(limit))
	case errors.Is(err, schemas.ErrNewerFormat):
		err = fmt.Errorf("%s: %w", path, err)
	default:
		err = fmt.Errorf("%s is damaged, or is not a Scoreline archive: %w", path, err)
	}
	return nil, errors.Join(err, file.Close())
}

// Close releases the file.
func (a *Archive) Close() error { return a.file.Close() }

func (a *Archive) check(ctx context.Context, size int64) error {
	reader, err := zip.NewReader(a.file, size)
	if err != nil {
		return fmt.Errorf("it may have been cut short: %w", err)
	}
	if err := a.readManifest(reader); err != nil {
		return fmt.Errorf("%s: %w", manifestFile, err)
	}
	if err := a.list(reader); err != nil {
		return err
	}
	for name, entry := range a.tables {
		if err := checkHash(ctx, entry, a.SHA256[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for name, entry := range a.blobs {
		if err := checkHash(ctx, entry, name); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return a.checkEvents(ctx)
}

func (a *Archive) readManifest(reader *zip.Reader) error {
	i := slices.IndexFunc(reader.File, func(entry *zip.File) bool { return entry.Name == manifestFile })
	if i < 0 || reader.File[i].UncompressedSize64 > maxManifestBytes {
		return errors.New("it is missing, or is past the limit of 1 MiB")
	}
	entry, err := reader.File[i].Open()
	if err != nil {
		return err
	}
	defer entry.Close()
	content, err := io.ReadAll(entry)
	if err != nil {
		return err
	}
	// The version is judged first, since a newer manifest need not fit our type.
	var version struct {
		Format int `json:"format"`
	}
	switch err := schemas.Unmarshal(content, &version); {
	case err != nil:
		return err
	case version.Format > formatVersion:
		return fmt.Errorf("archive format %d was %w", version.Format, schemas.ErrNewerFormat)
	case version.Format < 1:
		return errors.New("the format version is missing")
	}
	return schemas.Unmarshal(content, &a.Manifest)
}

// list sorts the entries by what they are. The zip reader holds each to the size that it declares.
func (a *Archive) list(reader *zip.Reader) error {
	tables := []string{factsFile, verdictsFile, resultsFile, leaderboardFile}
	a.tables, a.blobs = map[string]*zip.File{}, map[string]*zip.File{}
	for _, entry := range reader.File {
		if err := a.spend(entry.UncompressedSize64); err != nil {
			return err
		}
		switch name, isBlob := strings.CutPrefix(entry.Name, blobsFolder); {
		case entry.Name == manifestFile || entry.Name == blobsFolder:
		case isBlob && a.blobs[name] == nil:
			a.blobs[name] = entry
		case isBlob || !slices.Contains(tables, name) || a.tables[name] != nil:
			return fmt.Errorf("%.100q does not belong in it, or is there twice", entry.Name)
		case entry.Method != zip.Store:
			return fmt.Errorf("%s must be stored without compression, as by zip -0", name)
		default:
			a.tables[name] = entry
		}
	}
	for _, name := range tables {
		if a.tables[name] == nil {
			return fmt.Errorf("%s is missing", name)
		}
	}
	if hashOfNames(slices.Collect(maps.Keys(a.blobs))) != a.SHA256[blobsFolder] {
		return fmt.Errorf("its %d blobs are not the %d that the manifest lists", len(a.blobs), a.Blobs)
	}
	return nil
}

func (a *Archive) spend(size uint64) error {
	if size > a.room {
		return ErrTooLarge
	}
	a.room -= size
	return nil
}

func checkHash(ctx context.Context, entry *zip.File, want string) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	hash, err := copyAndHash(ctx, io.Discard, content)
	if err == nil && hash != want {
		err = errors.New("its content does not match its checksum")
	}
	return err
}
