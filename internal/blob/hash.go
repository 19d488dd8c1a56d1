package blob

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
)

func checkName(name string) error {
	if len(name) != 2*sha256.Size || strings.Trim(name, "0123456789abcdef") != "" {
		return fmt.Errorf("%w: %.80q is not a lower-case hex SHA-256", ErrMissing, name)
	}
	return nil
}

// verify returns a reader that ends in ErrCorrupt, in place of io.EOF, unless
// the content has the wanted hash.
func verify(r io.Reader, want string) io.Reader {
	return &verifier{r: r, sum: sha256.New(), want: want}
}

// readThrough verifies content, and closes it.
func readThrough(ctx context.Context, content io.ReadCloser, want string) error {
	defer content.Close()
	_, err := io.Copy(cancellable{ctx}, verify(content, want))
	return err
}

type verifier struct {
	r    io.Reader
	sum  hash.Hash
	want string
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.r.Read(p)
	v.sum.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if got := hex.EncodeToString(v.sum.Sum(nil)); got != v.want {
			return n, fmt.Errorf("%w: the content of %s has hash %s; supply the file again to replace it", ErrCorrupt, v.want, got)
		}
	}
	return n, err
}
