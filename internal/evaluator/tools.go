package evaluator

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// toolsTrustedFor is how long jobs share one look at a tool's version.
const toolsTrustedFor = 5 * time.Second

// RequireSandbox refuses a job whose key promises the sandbox, if this worker has none.
func (w *Work) RequireSandbox(keyIsUnconfined bool) error {
	if w.pool.config.Unconfined && !keyIsUnconfined {
		return Lasting(errors.New("the contest was set up with the sandbox, and this worker runs with --no-sandbox; " +
			"leave that flag out, or set the contest up again with it"))
	}
	return nil
}

// OtherTools is the error of a worker whose tools are not those in the job's key.
func OtherTools(want, have string) error {
	return Lasting(fmt.Errorf("the contest was set up with %s, and this worker has %s; install the same tools here, "+
		"or run the contest's score command again where the new ones are", want, cmp.Or(have, "none")))
}

// RequireTool refuses a job unless version finds the one that its key names, if it names any.
func (w *Work) RequireTool(tool, want string, version func() (string, error)) error {
	key := [3]string{w.place, tool, want}
	if seen, _ := w.pool.tools.Load(key); want == "" || seen != nil && time.Since(seen.(time.Time)) < toolsTrustedFor {
		return nil
	}
	have, err := version()
	if err != nil {
		return err
	}
	if have != want {
		return OtherTools(want, have)
	}
	w.pool.tools.Store(key, time.Now())
	return nil
}
