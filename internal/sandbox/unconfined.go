package sandbox

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

// unconfined plans the spec for the host's own files, and returns the supervisor's command line.
func (l *launch) unconfined(spec Spec) ([]string, error) {
	if spec.rootFS != "" {
		return nil, errors.New("an image or root file system needs the sandbox, so it cannot be used with --no-sandbox")
	}
	temp, err := scratch.NewFolder("run")
	if err != nil {
		return nil, err
	}
	home := temp.Path
	l.cleanups = append(l.cleanups, func() error { return errors.Join(handOver(home, -1, -1, false), temp.Remove()) })
	if err := l.disk.add(home, nil); err != nil {
		return nil, err
	}
	// Of two mounts at one target, the later is the one seen.
	mounts := slices.Clone(spec.Mounts)
	slices.Reverse(mounts)
	slices.SortStableFunc(mounts, func(a, b Mount) int { return cmp.Compare(len(b.Target), len(a.Target)) })
	ownHome := toHost(spec.Home, mounts)
	if ownHome == spec.Home { // not in a mount, so it would be the host's
		ownHome = home
	}
	for _, p := range spec.Processes {
		p.Args, p.Env, p.Dir = slices.Clone(p.Args), slices.Clone(p.Env), toHost(p.Dir, mounts)
		for _, texts := range [][]string{p.Args, p.Env} {
			for i := range texts {
				texts[i] = toHost(texts[i], mounts)
			}
		}
		p.Env = slices.Insert(p.Env, 0, "TMPDIR="+home)
		l.plan.Commands = append(l.plan.Commands, p.command(nil, ownHome, home))
	}
	self, err := ownPath()
	return []string{self, supervisor.Flag}, err
}

// pathInText matches a whole word that may be a path, after an option such as -I if it is joined to one.
var pathInText = regexp.MustCompile(`(-[A-Za-z]+|file://)?([\pL\pN_.+~/-]*)`)

// toHost replaces each mount's target by its source wherever it starts a path. The first mount that fits wins.
func toHost(text string, mounts []Mount) string {
	var out strings.Builder
	done := 0
	for _, match := range pathInText.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[4], match[5]
		for _, m := range mounts {
			after := start + len(m.Target)
			if start >= done && strings.HasPrefix(text[start:], m.Target) && (after >= end || text[after] == '/') {
				out.WriteString(text[done:start] + m.Source)
				done = after
				break
			}
		}
	}
	return out.String() + text[done:]
}
