package image

import (
	"archive/tar"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on an image, over all of its layers.
const (
	maxLayers      = 256
	maxBytes       = 64 << 30
	maxEntries     = 4_000_000
	maxConfigBytes = 8 << 20
	// maxPadding is how much may follow the end of a layer's archive.
	maxPadding = 16 << 20
)

// whiteout goes before the name of a file that a layer deletes.
const whiteout = ".wh."

// budget is how much of the limits an image has used.
type budget struct{ bytes, entries int64 }

func leaves(name string) bool { return !filepath.IsLocal("./" + name) }

func (b *budget) admit(h *tar.Header) error {
	deleted, deletes := strings.CutPrefix(path.Base(path.Clean(h.Name)), whiteout)
	switch {
	case leaves(h.Name), deletes && slices.Contains([]string{"", ".", ".."}, deleted):
		return unusable("the path %q leaves the image; build it again without that entry", h.Name)
	case h.Typeflag == tar.TypeLink && leaves(h.Linkname):
		return unusable("the hard link %q to %q leaves the image; build it again without that entry", h.Name, h.Linkname)
	case h.Size > maxBytes-b.bytes:
		return unusable("it unpacks to more than the limit of %d GiB; use a smaller one", maxBytes>>30)
	case b.entries >= maxEntries:
		return unusable("it has more than the limit of %d files; use a smaller one", maxEntries)
	}
	b.bytes, b.entries = b.bytes+max(h.Size, 0), b.entries+1
	return nil
}

// walk visits each entry of a layer that stays inside the image and its limits, and reads the layer to its end.
func (b *budget) walk(layer io.Reader, visit func(*tar.Header, io.Reader) error) error {
	archive := tar.NewReader(io.LimitReader(layer, 2*maxBytes)) // headers take room too
	for {
		h, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			n, err := io.Copy(io.Discard, io.LimitReader(layer, maxPadding))
			if n == maxPadding {
				return unusable("a layer goes on after the end of its archive; build it again")
			}
			return err
		case err != nil:
			return err
		case h.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		if err := b.admit(h); err != nil {
			return err
		}
		if err := visit(h, archive); err != nil {
			return err
		}
	}
}

// plain returns an entry as it is unpacked, whoever unpacks it: ours, readable by
// all, and with nothing that gives a privilege. A device becomes an empty file.
func plain(h *tar.Header) *tar.Header {
	p := &tar.Header{Typeflag: h.Typeflag, Name: h.Name, Linkname: h.Linkname, Size: h.Size, ModTime: h.ModTime, Mode: 0o644}
	if h.Typeflag == tar.TypeDir || h.Mode&0o111 != 0 {
		p.Mode = 0o755
	}
	switch h.Typeflag {
	case tar.TypeChar, tar.TypeBlock, tar.TypeFifo:
		p.Typeflag, p.Size = tar.TypeReg, 0
	case tar.TypeGNUSparse:
		p.Typeflag = tar.TypeReg
	}
	return p
}
