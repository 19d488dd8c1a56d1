package image

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// pull stores an image from a registry. It asks for nothing that it knows cannot have changed.
func (s *Store) pull(ctx context.Context, text string) (string, error) {
	ref, err := name.ParseReference(text)
	if err != nil {
		return "", errors.New("it is not a name in a registry, oci:DIR[:TAG] or docker-archive:FILE")
	}
	key := "name " + ref.Name()
	if _, pinned := ref.(name.Digest); pinned || s.Offline {
		id := s.recall(key)
		switch stored, err := s.whole(ctx, id); {
		case stored || err != nil:
			return id, err
		case s.Offline:
			return "", errors.New("this data folder does not hold it, and --offline allows no pull; run once without --offline")
		}
	}
	img, err := find(ctx, ref)
	if err != nil {
		return "", s.explain(err, ref, key)
	}
	id, err := s.putListed(ctx, img, "Pulling "+text)
	if err != nil {
		return "", err
	}
	return id, s.remember(key, id)
}

func find(ctx context.Context, ref name.Reference) (v1.Image, error) {
	found, err := remote.Get(ref, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithTransport(encrypted{}))
	if err != nil {
		return nil, err
	}
	if !found.MediaType.IsIndex() {
		return found.Image()
	}
	index, err := found.ImageIndex()
	if err != nil {
		return nil, err
	}
	return pickAny(index, maxNesting)
}

// explain adds the cure to a registry's error.
func (s *Store) explain(err error, ref name.Reference, key string) error {
	refusal, refused := errors.AsType[*transport.Error](err)
	switch {
	case errors.Is(err, ErrUnusable):
		return err
	case refused && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden):
		return fmt.Errorf("the registry refuses access (%w); check the name, and sign in with `docker login %s`", err, ref.Context().RegistryStr())
	case refused && refusal.StatusCode == http.StatusNotFound:
		return fmt.Errorf("the registry does not have it (%w); check the name and the tag", err)
	case s.recall(key) != "":
		return fmt.Errorf("%w; pass --offline to use the copy that was pulled before", err)
	}
	return fmt.Errorf("%w; check the network, or give a copy as oci:DIR or docker-archive:FILE", err)
}

// encrypted keeps plain HTTP to loopback. The library would also fall back to it
// on private networks, and send credentials over it.
type encrypted struct{}

func (encrypted) RoundTrip(r *http.Request) (*http.Response, error) {
	if host := r.URL.Hostname(); r.URL.Scheme != "https" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, errors.New("plain HTTP is only for a registry on loopback")
	}
	return remote.DefaultTransport.RoundTrip(r)
}
