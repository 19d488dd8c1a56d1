package image

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// The prefixes of the images that are not in a registry.
const (
	layoutPrefix  = "oci:"
	archivePrefix = "docker-archive:"
)

// Fetch stores an image, or its stand-in among the Bases, and returns its id. ref
// is a name in a registry, oci:DIR[:TAG] or docker-archive:FILE.
func (s *Store) Fetch(ctx context.Context, ref string) (string, error) {
	standIn, replaced := s.Bases.find(ref)
	if !replaced {
		return s.fetch(ctx, ref)
	}
	id, err := s.fetch(ctx, standIn)
	if err != nil {
		return "", fmt.Errorf("the stand-in for %s: %w", ref, err)
	}
	return id, nil
}

// FetchNamed is Fetch for a name that a task gives, which may not point at this machine's files.
func (s *Store) FetchNamed(ctx context.Context, name string) (string, error) {
	if _, replaced := s.Bases.find(name); replaced {
		return s.Fetch(ctx, name)
	}
	id, err := s.pull(ctx, name)
	if err != nil {
		return "", fmt.Errorf("image %s: %w; or give a stand-in with --base %s=REF", name, err, name)
	}
	return id, nil
}

func (s *Store) fetch(ctx context.Context, ref string) (id string, err error) {
	if place, ok := strings.CutPrefix(ref, layoutPrefix); ok {
		id, err = s.readLayout(ctx, place)
	} else if file, ok := strings.CutPrefix(ref, archivePrefix); ok {
		id, err = s.readArchive(ctx, file)
	} else {
		id, err = s.pull(ctx, ref)
	}
	if err != nil {
		return "", fmt.Errorf("image %s: %w", ref, err)
	}
	return id, nil
}

func (s *Store) readArchive(ctx context.Context, file string) (string, error) {
	img, err := tarball.ImageFromPath(file, nil)
	if err != nil {
		return "", fmt.Errorf("%w; give the uncompressed file that `docker save` writes for one image", err)
	}
	return s.put(ctx, img, "")
}

// putListed stores an image that has a manifest, and checks its config against that.
func (s *Store) putListed(ctx context.Context, img v1.Image, action string) (string, error) {
	manifest, err := img.Manifest()
	if err != nil {
		return "", damaged("its manifest", err)
	}
	if manifest.Config.Size > maxConfigBytes {
		return "", unusable("its config is larger than the limit of %d MiB", maxConfigBytes>>20)
	}
	raw, err := img.RawConfigFile()
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(raw)) != manifest.Config.Digest.Hex {
		err = errors.New("it does not have the hash that the manifest gives")
	}
	if err != nil {
		return "", damaged("its config", err)
	}
	return s.put(ctx, img, action)
}

func damaged(part string, err error) error {
	if errors.Is(err, ErrUnusable) {
		return fmt.Errorf("%s: %w", part, err)
	}
	return fmt.Errorf("%s is damaged or could not be copied (%w); try again, or save or push the image again", part, err)
}

// put stores the layers that are not stored yet, and then the config. Unless
// action is empty, it shows how many of the layers' packed bytes it has read.
func (s *Store) put(ctx context.Context, img v1.Image, action string) (string, error) {
	raw, err := img.RawConfigFile()
	if err != nil {
		return "", damaged("its config", err)
	}
	config, err := parseConfig(raw)
	if err != nil {
		return "", err
	}
	hashes := config.RootFS.DiffIDs
	layers, err := img.Layers()
	if err == nil && len(layers) != len(hashes) {
		err = fmt.Errorf("it has %d, and the config names %d", len(layers), len(hashes))
	}
	if err != nil {
		return "", damaged("its list of layers", err)
	}
	var wanted []int
	var total int64
	for i, hash := range hashes {
		if stored, err := s.intact(ctx, hash.Hex); err != nil {
			return "", err
		} else if !stored {
			wanted = append(wanted, i)
		}
	}
	if action != "" {
		for _, i := range wanted {
			size, _ := layers[i].Size() // only the meter rests on it
			total += size
		}
	}
	done := newMeter(s.Progress, action, total)
	defer done.Close()
	var used budget
	for _, i := range wanted {
		layer := layers[i]
		if action != "" {
			layer, err = partial.CompressedToLayer(metered{layer, done})
		}
		if err == nil {
			err = s.putLayer(ctx, layer, hashes[i].Hex, &used)
		}
		if err != nil {
			return "", damaged(fmt.Sprint("layer ", i+1), err)
		}
	}
	return s.putConfig(ctx, raw)
}

func (s *Store) putConfig(ctx context.Context, raw []byte) (string, error) {
	if _, err := s.intact(ctx, fmt.Sprintf("%x", sha256.Sum256(raw))); err != nil { // it removes a damaged copy
		return "", err
	}
	return s.Blobs.PutBytes(ctx, raw)
}

// putLayer stops at the first entry that would be refused.
func (s *Store) putLayer(ctx context.Context, layer v1.Layer, hash string, used *budget) error {
	content, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer content.Close()
	return s.putStream(ctx, hash, func(w io.Writer) error {
		return used.walk(io.TeeReader(content, w), func(_ *tar.Header, r io.Reader) error {
			_, err := io.Copy(io.Discard, r)
			return err
		})
	})
}

// metered copies what is read of a packed layer to a meter.
type metered struct {
	partial.CompressedLayer
	meter io.Writer
}

func (m metered) Compressed() (io.ReadCloser, error) {
	content, err := m.CompressedLayer.Compressed()
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(content, m.meter), content}, err
}
