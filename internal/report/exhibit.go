package report

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/schemas"
)

// ExhibitText returns up to limit bytes of an exhibit, with its control characters spelt out.
func ExhibitText(ctx context.Context, blobs *blob.Store, exhibit schemas.Exhibit, limit int) (string, error) {
	text := exhibit.Text
	if exhibit.Blob != "" {
		path, err := blobs.Path(ctx, exhibit.Blob)
		if err != nil {
			return "", fmt.Errorf("%s: %w", exhibit.Title, err)
		}
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
		if err != nil {
			return "", err
		}
		text = string(content)
	}
	if len(text) > limit {
		text = text[:limit] + "\n[the rest is left out]"
	}
	return Lines(strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")), nil
}
