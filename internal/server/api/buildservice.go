package api

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/lab/compat/buildservice"
)

const (
	// pushContest is the one behind the bare /push.php.
	pushContest = "buildservice"
	// maxPushFormBytes is how much of a form is held in memory: the largest task, URL-encoded.
	maxPushFormBytes = 32 << 20
)

func (s *Server) buildserviceRoutes() []route {
	service := &buildservice.Service{Pipeline: s.Pipeline, Hub: s.hub, Host: s.Host, Lock: s.lock}
	var routes []route
	for _, pattern := range []string{"GET /push.php", "POST /push.php", "GET " + contestPath + "/push.php", "POST " + contestPath + "/push.php"} {
		routes = append(routes, route{
			pattern: pattern, summary: "Answer a client action of buildservice. Parameters may also come as a form, and an error has status 200",
			query: []string{"action", "task", "name", "program", "token"}, gives: map[string]any{},
			token: pushToken, refuse: s.refusePush, handle: func(c *call) error { return s.push(c, service) },
		})
	}
	return routes
}

// pushToken serves a client that can change nothing but its URL.
func pushToken(r *http.Request) string {
	user, password, _ := r.BasicAuth()
	return cmp.Or(r.URL.Query().Get("token"), password, user)
}

func (s *Server) refusePush(c *call, err error) {
	failure, ok := errors.AsType[*buildservice.Error](err)
	if !ok {
		p := s.explain(c, err)
		code := map[int]string{
			http.StatusUnauthorized: buildservice.NotAllowed, http.StatusForbidden: buildservice.NotAllowed, http.StatusNotFound: buildservice.NotFound,
			http.StatusRequestEntityTooLarge: buildservice.Unusable, http.StatusUnprocessableEntity: buildservice.Unusable,
		}[p.Status]
		failure = buildservice.Fail(cmp.Or(code, buildservice.Unavailable), "%s", p.Detail)
	}
	_ = c.json(failure, nil) // plain fields always encode
}

func (s *Server) push(c *call, service *buildservice.Service) error {
	r := buildservice.Request{
		Contest: cmp.Or(c.request.PathValue("contest"), pushContest),
		Param:   func(name string) string { return cmp.Or(c.request.PostForm.Get(name), c.query(name)) },
	}
	if err := schemas.CheckName(r.Contest); err != nil {
		return publish.Refusef("the contest's name %w", err)
	}
	if err := s.readPushForm(c); err != nil {
		return err
	}
	if form := c.request.MultipartForm; form != nil {
		defer form.RemoveAll() //nolint:errcheck // temporary files
		temp, err := scratch.NewFolder("upload")
		if err != nil {
			return err
		}
		defer temp.Discard()
		if r.Zip, err = saveProgram(c.request, temp.Path); err != nil {
			return err
		}
	}
	return c.json(service.Do(c.ctx, r))
}

// readPushForm differs from withForm in that the file is optional, and a field may hold a whole task.
func (s *Server) readPushForm(c *call) error {
	if c.request.Method != http.MethodPost {
		return nil
	}
	limit := int64(maxPushFormBytes)
	parse := c.request.ParseForm
	if strings.HasPrefix(strings.ToLower(c.request.Header.Get("Content-Type")), "multipart/") {
		limit, parse = maxSubmissionBytes, func() error { return c.request.ParseMultipartForm(maxPushFormBytes) } //nolint:gosec // beginUpload bounds it
	}
	if err := s.beginUpload(c, limit); err != nil {
		return err
	}
	err := parse()
	_, large := errors.AsType[*http.MaxBytesError](err)
	if _, ours := errors.AsType[*fs.PathError](err); err == nil || ours || large {
		return err
	}
	return publish.Refusef("the form cannot be used: %w", err)
}

// saveProgram names the upload a zip, since PHP clients send it under a temporary name.
func saveProgram(r *http.Request, dir string) (string, error) {
	upload, _, err := r.FormFile("program")
	if errors.Is(err, http.ErrMissingFile) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer upload.Close()
	file, err := os.Create(filepath.Join(dir, "program.zip"))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, upload)
	return file.Name(), errors.Join(err, file.Close())
}
