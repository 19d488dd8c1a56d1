package challenge

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

// Tarballs are what the organisers would archive of a task. Only a delta task has a Base.
type Tarballs struct{ Repo, Base, Tooling event.Hash }

// Pack stores the trees and the reference files, and sets the hashes of the Vulns.
func (c *Challenge) Pack(ctx context.Context, blobs *blob.Store) (Tarballs, error) {
	var err error
	store := func(content []byte) event.Hash {
		hash, failure := blobs.PutBytes(ctx, content)
		err = errors.Join(err, failure)
		return event.Hash(hash)
	}
	for i := range c.Vulns {
		v := &c.Vulns[i]
		if v.PoV.Hash, v.Patch.Good = store(v.pov), store(v.good); v.bad != nil {
			v.Bad = store(v.bad)
		}
	}
	pack := func(dir, top string) (hash event.Hash) {
		if dir != "" && err == nil {
			hash, err = c.packUnder(ctx, blobs, dir, top)
		}
		return hash
	}
	t := Tarballs{Repo: pack(c.head, c.project), Base: pack(c.base, c.project), Tooling: pack(c.tooling, "projects/"+c.project)}
	return t, err
}

// packUnder stores a folder as if it lay at top, so that its hash does not depend on where it is.
func (c *Challenge) packUnder(ctx context.Context, blobs *blob.Store, dir, top string) (event.Hash, error) {
	var hash string
	err := piped(func(w io.Writer) error {
		return piped(func(w io.Writer) error { return tree.Pack(w, os.DirFS(dir), c.isSource) }, func(r io.Reader) error { return move(w, r, top) })
	}, func(r io.Reader) (err error) {
		hash, err = blobs.Put(ctx, r)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w", dir, err)
	}
	return event.Hash(hash), nil
}

func (c *Challenge) isSource(_ string, d fs.DirEntry) bool {
	if d.Name() == ".git" || !d.IsDir() {
		return d.Name() != ".git"
	}
	info, err := d.Info()
	return err != nil || !slices.ContainsFunc(c.apart, func(apart fs.FileInfo) bool { return os.SameFile(apart, info) })
}

// move copies a tar archive, with all its entries put in a folder.
func move(w io.Writer, r io.Reader, folder string) error {
	from, to := tar.NewReader(r), tar.NewWriter(w)
	for {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			return to.Close()
		} else if err != nil {
			return err
		}
		header.Name, header.Format = folder+"/"+header.Name, tar.FormatUnknown
		if err := to.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.CopyN(to, from, header.Size); err != nil {
			return err
		}
	}
}

// piped gives read what write writes, its error included.
func piped(write func(io.Writer) error, read func(io.Reader) error) error {
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(write(w)) }()
	return read(r)
}
