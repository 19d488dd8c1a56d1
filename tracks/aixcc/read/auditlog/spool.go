package auditlog

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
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
	content hash.Hash
	frame   []byte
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
	return &spool{file: file, packer: s2.NewWriter(file), content: sha256.New()}, nil
}

func (s *spool) add(line spooled) error {
	s.content.Write(line.Text)
	s.content.Write([]byte{'\n'})
	s.frame = s.frame[:0]
	for _, length := range []int{len(line.Source), len(line.Fault), len(line.Text)} {
		s.frame = binary.LittleEndian.AppendUint32(s.frame, uint32(length)) //nolint:gosec // a line is at most maxLineBytes
	}
	s.frame = append(append(append(s.frame, line.Source...), line.Fault...), line.Text...)
	if _, err := s.packer.Write(s.frame); err != nil {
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
	frames := bufio.NewReader(s2.NewReader(io.NewSectionReader(s.file, 0, 1<<62)))
	for {
		line, err := readFrame(frames)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the temporary copy: %w", err)
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

// readFrame reads what add wrote: three lengths, and then the source, the fault and the text.
func readFrame(frames *bufio.Reader) (spooled, error) {
	const headBytes = 12
	head, err := frames.Peek(headBytes)
	if err != nil {
		return spooled{}, err
	}
	fault := headBytes + binary.LittleEndian.Uint32(head)
	text := fault + binary.LittleEndian.Uint32(head[4:])
	frame := make([]byte, text+binary.LittleEndian.Uint32(head[8:]))
	_, err = io.ReadFull(frames, frame)
	return spooled{Source: string(frame[headBytes:fault]), Fault: string(frame[fault:text]), Text: frame[text:]}, err
}

func (s *spool) close() error {
	_ = s.packer.Close() // it only stops the packer's goroutines; the content is no longer wanted
	return s.file.Close()
}
