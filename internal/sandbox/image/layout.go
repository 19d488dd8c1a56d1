package image

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

const (
	tagAnnotation = "org.opencontainers.image.ref.name"
	// maxNesting bounds indexes within indexes.
	maxNesting = 4
)

// readLayout stores the image at DIR[:TAG].
func (s *Store) readLayout(ctx context.Context, place string) (string, error) {
	dir, tag := place, ""
	if _, err := os.Stat(place); err != nil {
		dir, tag, _ = strings.Cut(place, ":")
	}
	index, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return "", fmt.Errorf("%w; give the folder of an OCI layout, which has an index.json", err)
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return "", damaged("its index.json", err)
	}
	var tags []string
	var listed []v1.Descriptor
	for _, d := range manifest.Manifests {
		name := d.Annotations[tagAnnotation]
		if name != "" && !slices.Contains(tags, name) {
			tags = append(tags, name)
		}
		if tag == "" || name == tag || strings.HasSuffix(name, ":"+tag) {
			listed = append(listed, d)
		}
	}
	if tag == "" && len(tags) > 1 || tag != "" && len(listed) == 0 {
		return "", fmt.Errorf("its tags are %q; choose one with oci:%s:TAG", tags, dir)
	}
	img, err := pick(index, listed, maxNesting)
	if err != nil {
		return "", err
	}
	return s.putListed(ctx, img, "Reading the image")
}

// pick returns the first of an index's listed images that can be for this machine.
func pick(index v1.ImageIndex, listed []v1.Descriptor, depth int) (v1.Image, error) {
	var others []string
	for _, d := range listed {
		switch p := d.Platform; {
		case p != nil && (p.OS != "linux" || p.Architecture != runtime.GOARCH):
			others = append(others, p.String())
		case d.MediaType.IsImage():
			return index.Image(d.Digest)
		case d.MediaType.IsIndex() && depth > 0:
			inner, err := index.ImageIndex(d.Digest)
			if err != nil {
				return nil, damaged("its index", err)
			}
			return pickAny(inner, depth-1)
		}
	}
	return nil, unusable("it is for %q; use one for linux/%s", others, runtime.GOARCH)
}

func pickAny(index v1.ImageIndex, depth int) (v1.Image, error) {
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, damaged("its index", err)
	}
	return pick(index, manifest.Manifests, depth)
}
