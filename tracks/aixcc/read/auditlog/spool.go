package auditlog

import (
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"

	"github.com/klauspost/compress/s2"
)

// spooled is a line that waits to be published.
type spooled struct {
	Source string
	Text   []byte
	Fault  string // why the line could not be read whole, if so
}

// spool holds lines on disk between checking and publishing. A pipe cannot be
// read twice and a file may grow, yet a mixed log must be refused before any of
// it is published.
type spool struct {
	file    *os.File
	packer  *s2.Writer
	encoder *gob.Encoder
	content hash.Hash
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "scoreline-spool-")
	if err != nil {
		return nil, err
	}
	// Unlinked at once, it is freed however the process ends.
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	packer := s2.NewWriter(file)
	return &spool{file: file, packer: packer, encoder: gob.NewEncoder(packer), content: sha256.New()}, nil
}

func (s *spool) add(line spooled) error {
	s.content.Write(line.Text)
	s.content.Write([]byte{'\n'})
	if err := s.encoder.Encode(line); err != nil {
		return fmt.Errorf("keep a temporary copy: %w", err)
	}
	return nil
}

// digest identifies the lines added so far.
func (s *spool) digest() string { return hex.EncodeToString(s.content.Sum(nil)) }

// replay visits the lines in order. No more can be added afterwards.
func (s *spool) replay(visit func(spooled) error) error {
	if err := s.packer.Close(); err != nil {
		return fmt.Errorf("keep a temporary copy: %w", err)
	}
	decoder := gob.NewDecoder(s2.NewReader(io.NewSectionReader(s.file, 0, 1<<62)))
	for {
		var line spooled
		if err := decoder.Decode(&line); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the temporary copy: %w", err)
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

func (s *spool) close() error {
	_ = s.packer.Close() // it only stops the packer's goroutines; the content is no longer wanted
	return s.file.Close()
}
