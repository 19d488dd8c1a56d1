package read

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// How each format begins.
const (
	gzipMagic     = "\x1f\x8b"
	zipMagic      = "PK\x03\x04"
	zipEntryMagic = "PK\x01\x02"
	parquetMagic  = "PAR1"
)

// maxZipEntries bounds the folders and hidden files that may lie beside a zip's one file.
const maxZipEntries = 1000

var errTooLarge = fmt.Errorf("unpacked, it is past the limit of %d MiB", maxFileBytes>>20)

func begins(content []byte, magic string) bool { return bytes.HasPrefix(content, []byte(magic)) }

func packed(head []byte) bool { return begins(head, gzipMagic) || begins(head, zipMagic) }

// unpack returns the file that is inside a gzip or a zip.
func unpack(content []byte) ([]byte, error) {
	if begins(content, gzipMagic) {
		return inflate("gzip", func() (io.ReadCloser, error) { return gzip.NewReader(bytes.NewReader(content)) })
	}
	file, err := onlyFile(content)
	if err != nil {
		return nil, err
	}
	return inflate("zip", file.Open)
}

// inflate measures first, so that refusing a file takes no memory.
func inflate(format string, open func() (io.ReadCloser, error)) ([]byte, error) {
	copyTo := func(out io.Writer) (int64, error) {
		in, err := open()
		if err != nil {
			return 0, err
		}
		defer in.Close()
		return io.Copy(out, io.LimitReader(in, maxFileBytes+1))
	}
	size, err := copyTo(io.Discard)
	if err != nil {
		return nil, fmt.Errorf("the %s cannot be unpacked: %w", format, err)
	} else if size > maxFileBytes {
		return nil, errTooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = copyTo(content)
	return content.Bytes(), err
}

func onlyFile(content []byte) (*zip.File, error) {
	if bytes.Count(content, []byte(zipEntryMagic)) > maxZipEntries {
		return nil, fmt.Errorf("the zip must hold one file, and has over %d entries", maxZipEntries)
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, fmt.Errorf("the zip cannot be unpacked: %w", err)
	}
	const encrypted = 1
	switch files := slices.DeleteFunc(archive.File, isClutter); {
	case len(files) == 0:
		return nil, errors.New("the zip holds no file")
	case len(files) > 1:
		return nil, fmt.Errorf("the zip must hold one file, and has %d, such as %.60q and %.60q", len(files), files[0].Name, files[1].Name)
	case files[0].Flags&encrypted != 0:
		return nil, errors.New("the zip needs a password")
	case files[0].UncompressedSize64 > maxFileBytes:
		return nil, errTooLarge
	default:
		return files[0], nil
	}
}

// isClutter knows folders, and what macOS adds to a zip.
func isClutter(file *zip.File) bool {
	name := path.Base(file.Name)
	return file.FileInfo().IsDir() || strings.HasPrefix(file.Name, "__MACOSX/") || strings.HasPrefix(name, "._") || name == ".DS_Store"
}
