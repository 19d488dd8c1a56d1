// Package text turns a file's bytes into UTF-8. A byte-order mark says whether they
// are UTF-8 or UTF-16, and is dropped. Without one they are UTF-8: nothing is guessed.
package text

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Mark is the byte-order mark, in UTF-8.
const Mark = "\uFEFF"

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Decode leaves bytes that are not UTF-8 as they are.
func Decode(content []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(decoder(), content)
	return decoded, err
}

// DecodeValid refuses such bytes, and returns the text that came before them.
func DecodeValid(content []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(transform.Chain(decoder(), encoding.UTF8Validator), content)
	return decoded, err
}

// Reader is Decode, for a stream.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

// ReplacingReader puts U+FFFD for such bytes, in a stream that has no mark.
func ReplacingReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// TrimMark drops the mark from what can only be UTF-8.
func TrimMark[T string | []byte](content T) T {
	if len(content) >= len(Mark) && string(content[:len(Mark)]) == Mark {
		return content[len(Mark):]
	}
	return content
}

// EncodeLike undoes Decode: it gives text the mark and the encoding that original has.
func EncodeLike(original, text []byte) ([]byte, error) {
	for _, e := range []encoding.Encoding{
		unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if mark, _ := e.NewEncoder().Bytes([]byte(Mark)); bytes.HasPrefix(original, mark[:len(mark)/2]) { // its own mark, then ours
			return e.NewEncoder().Bytes(text)
		}
	}
	return text, nil
}
