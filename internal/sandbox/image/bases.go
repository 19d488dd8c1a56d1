package image

import (
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Bases are stand-ins for images, by their names in full.
type Bases map[string]string

// ParseBases reads a list of NAME=REF. A NAME with no tag and no digest stands for any.
func ParseBases(pairs []string) (Bases, error) {
	bases := Bases{}
	for _, pair := range pairs {
		text, standIn, _ := strings.Cut(pair, "=")
		ref, err := name.ParseReference(text, name.WithDefaultTag(""))
		if err != nil || standIn == "" {
			return nil, fmt.Errorf("%q is not NAME=REF, with an image's name before the = and its stand-in after it", pair)
		}
		key := strings.TrimSuffix(ref.Name(), ":")
		if other := bases[key]; other != "" && other != standIn {
			return nil, fmt.Errorf("%s has two stand-ins, %s and %s", text, other, standIn)
		}
		bases[key] = standIn
	}
	return bases, nil
}

// find returns the stand-in whose name fits most closely.
func (b Bases) find(text string) (standIn string, found bool) {
	ref, err := name.ParseReference(text)
	if err != nil {
		return "", false
	}
	keys := []string{ref.Name()}
	unpinned, _, _ := strings.Cut(text, "@")
	if tag, err := name.NewTag(unpinned, name.WithDefaultTag("")); err == nil {
		keys = append(keys, tag.Name())
	}
	for _, key := range append(keys, ref.Context().Name()) {
		if standIn, found := b[key]; found {
			return standIn, true
		}
	}
	return "", false
}
