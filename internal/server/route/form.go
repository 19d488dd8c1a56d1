package route

import (
	"errors"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const (
	// MaxSubmissionBytes bounds an upload, before its track's own limit.
	MaxSubmissionBytes = 512 << 20
	maxFields          = 100
	maxFieldBytes      = 64 << 10
	// uploadTime is how long a body may take to arrive.
	uploadTime = time.Hour
)

// BeginUpload applies the limits on rate, size and time.
func (c *Call) BeginUpload(maxBytes int64) error {
	if c.Request.ContentLength > maxBytes {
		return &http.MaxBytesError{Limit: maxBytes}
	}
	c.Request.Body = http.MaxBytesReader(c.ResponseWriter, c.Request.Body, maxBytes)
	return errors.Join(c.env.limits.allow(c), http.NewResponseController(c.ResponseWriter).SetReadDeadline(time.Now().Add(uploadTime)))
}

// Form is a multipart body, with its one file on disk under the name it came by.
type Form struct {
	Fields map[string]string
	File   string
}

// WithForm streams a form to a folder that lasts as long as use does.
func (c *Call) WithForm(fileField string, maxBytes int64, use func(Form) error) error {
	return c.WithAnyForm(fileField, maxBytes, func(f Form) error {
		if f.File == "" {
			return publish.Refusef("the form cannot be used: it has no file in the field %s", fileField)
		}
		return use(f)
	})
}

// WithAnyForm is WithForm, for a form that need not have the file.
func (c *Call) WithAnyForm(fileField string, maxBytes int64, use func(Form) error) error {
	if err := c.BeginUpload(maxBytes); err != nil {
		return err
	}
	parts, err := c.Request.MultipartReader()
	if err != nil {
		return publish.Refusef("send a multipart form with the file in %s: %w", fileField, err)
	}
	temp, err := scratch.NewFolder("upload")
	if err != nil {
		return err
	}
	defer temp.Discard()
	f := Form{Fields: map[string]string{}}
	if err := f.read(parts, temp.Path, fileField); err != nil {
		_, large := errors.AsType[*http.MaxBytesError](err)
		if _, ours := errors.AsType[*fs.PathError](err); ours || large {
			return err
		}
		return publish.Refusef("the form cannot be used: %w", err)
	}
	return use(f)
}

func (f *Form) read(parts *multipart.Reader, dir, fileField string) error {
	for range maxFields {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped one is a form that was cut off
			return nil
		case err != nil:
			return err
		case part.FormName() == fileField:
			err = f.save(part, dir)
		default:
			var value []byte
			if value, err = io.ReadAll(io.LimitReader(part, maxFieldBytes+1)); len(value) > maxFieldBytes {
				err = errors.New("a field is past the limit of 64 KiB")
			}
			f.Fields[part.FormName()] = strings.TrimSpace(string(value))
		}
		if err != nil {
			return err
		}
	}
	return errors.New("it is past the limit of 100 fields")
}

func (f *Form) save(part *multipart.Part, dir string) error {
	if f.File != "" {
		return errors.New("it has more than one file; send several as a zip")
	}
	name := path.Base(strings.ReplaceAll(part.FileName(), `\`, "/"))
	if schemas.CheckName(name) != nil || strings.Trim(name, "./") == "" || len(name) > 200 {
		name = "upload"
	}
	f.File = filepath.Join(dir, name)
	file, err := os.OpenFile(f.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, part)
	return errors.Join(err, file.Close())
}
