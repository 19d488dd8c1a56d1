package image

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// writeArchive writes a docker-archive of stored layers, which every builder can
// load. The library's writer would compress them first.
func (s *Store) writeArchive(ctx context.Context, path, tag string, config *v1.ConfigFile) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(file)
	defer func() { err = errors.Join(err, archive.Close(), file.Close()) }()
	add := func(name string, size int64, content io.Reader) error {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644}); err != nil {
			return err
		}
		_, err := io.Copy(archive, content)
		return err
	}
	raw, err := json.Marshal(config)
	if err != nil {
		return err
	}
	listing := tarball.Descriptor{Config: fmt.Sprintf("%x.json", sha256.Sum256(raw)), RepoTags: []string{tag}}
	for _, hash := range config.RootFS.DiffIDs {
		name := hash.Hex + ".tar"
		repeated := slices.Contains(listing.Layers, name)
		if listing.Layers = append(listing.Layers, name); repeated {
			continue
		}
		layer, err := s.Blobs.UncheckedPath(ctx, hash.Hex)
		if err != nil {
			return err
		}
		info, err := os.Stat(layer)
		if err != nil {
			return err
		}
		if err := readBlob(ctx, layer, hash.Hex, func(r io.Reader) error { return add(name, info.Size(), r) }); err != nil {
			return err
		}
	}
	manifest, err := json.Marshal(tarball.Manifest{listing})
	if err != nil {
		return err
	}
	return errors.Join(add(listing.Config, int64(len(raw)), bytes.NewReader(raw)), add("manifest.json", int64(len(manifest)), bytes.NewReader(manifest)))
}
