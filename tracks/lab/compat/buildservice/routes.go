package buildservice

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
	"github.com/scoreline/scoreline/internal/server/route"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
)

const (
	// pushContest is the one behind the bare /push.php.
	pushContest = "buildservice"
	// maxPushFormBytes is how much of a form is held in memory: the largest task, URL-encoded.
	maxPushFormBytes = 32 << 20
)

// Routes are those of push.php.
func Routes(s *route.Env) []route.Route {
	service := &Service{Pipeline: s.Pipeline, Hub: s.Hub, Host: s.Host, Lock: s.Lock}
	var routes []route.Route
	for _, pattern := range []string{"GET /push.php", "POST /push.php", "GET " + route.ContestPath + "/push.php", "POST " + route.ContestPath + "/push.php"} {
		routes = append(routes, route.Route{
			Pattern: pattern, Summary: "Answer a client action of buildservice. Parameters may also come as a form, and an error has status 200",
			Query: []string{"action", "task", "name", "program", "token"}, Gives: map[string]any{},
			Token: pushToken, Refuse: refusePush, Handle: func(c *route.Call) error { return push(c, service) },
		})
	}
	return routes
}

// pushToken serves a client that can change nothing but its URL.
func pushToken(r *http.Request) string {
	user, password, _ := r.BasicAuth()
	return cmp.Or(r.URL.Query().Get("token"), password, user)
}

func refusePush(c *route.Call, err error) {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		p := c.Explain(err)
		code := map[int]string{
			http.StatusUnauthorized: NotAllowed, http.StatusForbidden: NotAllowed, http.StatusNotFound: NotFound,
			http.StatusRequestEntityTooLarge: Unusable, http.StatusUnprocessableEntity: Unusable,
		}[p.Status]
		failure = Fail(cmp.Or(code, Unavailable), "%s", p.Detail)
	}
	_ = c.JSON(failure, nil) // plain fields always encode
}

func push(c *route.Call, service *Service) error {
	r := Request{
		Contest: cmp.Or(c.Request.PathValue("contest"), pushContest),
		Param:   func(name string) string { return cmp.Or(c.Request.PostForm.Get(name), c.Query(name)) },
	}
	if err := schemas.CheckName(r.Contest); err != nil {
		return publish.Refusef("the contest's name %w", err)
	}
	if err := readPushForm(c); err != nil {
		return err
	}
	if form := c.Request.MultipartForm; form != nil {
		defer form.RemoveAll() //nolint:errcheck // temporary files
		temp, err := scratch.NewFolder("upload")
		if err != nil {
			return err
		}
		defer temp.Discard()
		if r.Zip, err = saveProgram(c.Request, temp.Path); err != nil {
			return err
		}
	}
	return c.JSON(service.Do(c.Ctx, r))
}

// readPushForm differs from withForm in that the file is optional, and a field may hold a whole task.
func readPushForm(c *route.Call) error {
	if c.Request.Method != http.MethodPost {
		return nil
	}
	limit := int64(maxPushFormBytes)
	parse := c.Request.ParseForm
	if strings.HasPrefix(strings.ToLower(c.Request.Header.Get("Content-Type")), "multipart/") {
		limit, parse = route.MaxSubmissionBytes, func() error { return c.Request.ParseMultipartForm(maxPushFormBytes) } //nolint:gosec // beginUpload bounds it
	}
	if err := c.BeginUpload(limit); err != nil {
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
