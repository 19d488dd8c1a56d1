package api

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/report"
	"github.com/scoreline/scoreline/internal/server/live"
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const (
	// maxExhibitBytes is how much of an exhibit is sent as text.
	maxExhibitBytes = 1 << 20
	startBytes      = 4 << 10
)

// exhibitStart is enough of a file to show it in hex.
type exhibitStart struct {
	Size  int64  `json:"size"`
	Start []byte `json:"start"`
}

func (s *Server) exhibit(c *route.Call, visible *live.Visibility) error {
	exhibit, err := visible.Exhibit(c.Ctx, c.Query("entrant"), c.Query("blob"))
	if err != nil {
		return err
	}
	switch format := c.Query("format"); format {
	case "", "text":
		err = s.sendText(c, exhibit)
	case "raw":
		err = s.sendBytes(c, exhibit, sendWhole)
	case "start":
		err = s.sendBytes(c, exhibit, sendStart)
	default:
		return publish.Refusef("format must be text, raw or start, not %q", format)
	}
	if errors.Is(err, blob.ErrMissing) {
		return route.Fail(http.StatusNotFound, "this file was not among those given to Scoreline")
	}
	return err
}

func (s *Server) sendText(c *route.Call, exhibit schemas.Exhibit) error {
	text, err := report.ExhibitText(c.Ctx, s.Pipeline.Blobs, exhibit, maxExhibitBytes)
	if err != nil {
		return err
	}
	return c.Send(plainText, []byte(text))
}

func (s *Server) sendBytes(c *route.Call, exhibit schemas.Exhibit, send func(*route.Call, *os.File) error) error {
	if exhibit.Blob == "" {
		return blob.ErrMissing
	}
	path, err := s.Pipeline.Blobs.Path(c.Ctx, exhibit.Blob)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return send(c, file)
}

func sendWhole(c *route.Call, file *os.File) error {
	c.Header().Set("Content-Type", "application/octet-stream")
	c.Header().Set("Content-Disposition", "attachment")
	http.ServeContent(c.ResponseWriter, c.Request, "", time.Time{}, file)
	return nil
}

func sendStart(c *route.Call, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	start, err := io.ReadAll(io.LimitReader(file, startBytes))
	return c.JSON(exhibitStart{Size: info.Size(), Start: start}, err)
}
