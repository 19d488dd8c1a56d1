package tree

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// maxPadding bounds what is read after the last entry to reach gzip's checksum.
const maxPadding = 16 << 20

// Walk calls visit for each regular file of a tar archive, plain or gzip, in
// the archive's order. Names are clean and relative; one that climbs out with
// ".." is an error. content is valid until visit returns, and an error from
// visit comes back as it is.
func Walk(r io.Reader, visit func(name string, size int64, content io.Reader) error) error {
	return entries(r, func(header *tar.Header, content io.Reader) error {
		if !isFile(header) {
			return nil
		}
		return visit(header.Name, header.Size, content)
	})
}

func entries(r io.Reader, visit func(*tar.Header, io.Reader) error) error {
	plain, err := decompress(r)
	if err != nil {
		return fmt.Errorf("read archive: %w", err)
	}
	archive := tar.NewReader(plain)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("read archive (tar, plain or gzip): %w", err)
		}
		if header.Name, err = cleanName(header.Name); err != nil {
			return err
		}
		if err := visit(header, archive); err != nil {
			return err
		}
	}
	// Like tar, tolerate padding after the gzip stream.
	if _, err := io.Copy(io.Discard, io.LimitReader(plain, maxPadding)); err != nil && !errors.Is(err, gzip.ErrHeader) {
		return fmt.Errorf("read archive: %w", err)
	}
	return nil
}

func decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	magic, err := buffered.Peek(2)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case err != nil:
		return nil, err
	case bytes.Equal(magic, []byte{0x1f, 0x8b}):
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

func cleanName(name string) (string, error) {
	clean := path.Clean(strings.TrimLeft(name, "/"))
	if clean == ".." || strings.HasPrefix(clean, "../") {
		return "", fmt.Errorf("archive entry %q lies outside the archive's folder", name)
	}
	return clean, nil
}

func isFile(header *tar.Header) bool {
	return header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeGNUSparse
}
