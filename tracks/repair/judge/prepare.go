package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/sanitizerguard"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// prepared is a bug that has been set up, once for all jobs on this machine.
// Nothing may change it.
type prepared struct {
	Fault *event.Fault    `json:"fault,omitzero"`
	way   `json:",embed"` //nolint:staticcheck // the JSON library has this option
	// Deployed lists the files that are not products of the build, apart from those in $HOME.
	Deployed []string `json:"deployed"`
	// Private lists the files that are kept in the vault.
	Private []string `json:"private"`
	// Macros are the program's own names for the attributes that switch a sanitizer off.
	Macros []string `json:"macros,omitempty"`
	// Lacks names a download that the tests may need, and that could not be had.
	Lacks string `json:"lacks,omitzero"`

	built, deployed  site
	vault, recording string
}

func layOut(work *evaluator.Work, program event.Program, dir string) *prepared {
	return &prepared{
		built:     site{work: work, program: program, dir: filepath.Join(dir, "built")},
		deployed:  site{work: work, program: program, dir: filepath.Join(dir, "deployed")},
		vault:     filepath.Join(dir, "vault"),
		recording: filepath.Join(dir, "recording"),
	}
}

// start is the tree that patches apply to.
func (p *prepared) start() site {
	if p.FromScratch {
		return p.deployed
	}
	return p.built
}

func prepare(ctx context.Context, work *evaluator.Work, program event.Program) (*prepared, error) {
	if !fs.ValidPath(program.Place) {
		return nil, evaluator.Lasting(fmt.Errorf("%q cannot name a bug's folder", program.Place))
	}
	if err := enter(ctx, work, program.Machine); err != nil {
		return nil, err
	}
	const record = "prepared.json"
	dir, err := work.Shared(ctx, []any{event.JobCheck, event.Version, program}, func(dir string) error {
		p := layOut(work, program, dir)
		if err := p.setUp(ctx); err != nil {
			return err
		}
		content, err := schemas.Marshal(p)
		return errors.Join(err, os.WriteFile(filepath.Join(dir, record), content, 0o600))
	})
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(filepath.Join(dir, record))
	if err != nil {
		return nil, err
	}
	p := layOut(work, program, dir)
	return p, schemas.Unmarshal(content, p)
}

func enter(ctx context.Context, work *evaluator.Work, machine event.Machine) error {
	if err := cmp.Or(work.RequireSandbox(machine.Unconfined), requireTools(machine)); err != nil {
		return err
	}
	if machine.RootFS != "" {
		work.Use(sandbox.Image{Dir: machine.RootFS})
		return nil
	}
	return work.Enter(ctx, machine.Image)
}

// prepareChecked is for a bug that has passed its check, perhaps on another machine.
func prepareChecked(ctx context.Context, work *evaluator.Work, program event.Program) (*prepared, error) {
	p, err := prepare(ctx, work, program)
	if err == nil && p.Fault != nil {
		err = evaluator.Lasting(fmt.Errorf("the bug passed its check, but on this worker %s; --force-reprocessing sets it up again", p.Fault.Reason))
	}
	return p, err
}

func (p *prepared) setUp(ctx context.Context) (err error) {
	s, program := p.built, p.built.program
	if err := s.unpack(ctx); err != nil {
		return err
	}
	private, err := s.privateFiles()
	if err != nil {
		return err
	}
	if err := s.furnishHome(); err != nil {
		return err
	}
	network, start := program.Machine.Network, s.work.CPU()
	if p.Fault, err = s.perform(ctx, event.BrokenBug, network, phase{"deploy", program.Deploy}); p.Fault != nil || err != nil {
		return err
	}
	source, missing := s.openSource()
	if missing != nil {
		p.Fault = &event.Fault{Verdict: event.BrokenBug, Reason: "the deploy step leaves no folder /" + s.sourcePath()}
		return nil //nolint:nilerr // the benchmark's fault, not ours
	}
	defer source.Close()
	if err := p.withhold(private); err != nil {
		return err
	}
	if err := tree.Copy(s.dir, p.deployed.dir); err != nil {
		return err
	}
	if p.Fault, err = s.perform(ctx, event.BrokenBug, network, phase{"configure", program.Configure}, phase{"build", program.Build}); p.Fault != nil || err != nil {
		return err
	}
	// The deploy step counts, as it may be what compiles.
	costly := s.work.CPU()-start >= costlyBuild
	// A name that is not UTF-8 ends the search early, which is no reason to give the bug up.
	if p.Macros, err = sanitizerguard.Macros(source.FS()); err != nil && !errors.Is(err, fs.ErrInvalid) {
		return err
	}
	if err := p.fetch(ctx); err != nil {
		return err
	}
	if err := s.forgetMirrors(); err != nil {
		return err
	}
	return p.chooseWay(ctx, costly)
}

func (s site) unpack(ctx context.Context) error {
	for _, name := range append([]string{s.workPath()}, folders...) {
		if err := os.MkdirAll(filepath.Join(s.dir, name), 0o755); err != nil {
			return err
		}
	}
	err := s.work.Blobs.Unpack(ctx, s.program.Files, filepath.Join(s.dir, s.setupPath()))
	if err != nil || s.program.Base == "" {
		return err
	}
	return s.work.Blobs.Unpack(ctx, s.program.Base, filepath.Join(s.dir, s.workPath(), "base"))
}

// files lists a site's regular files, apart from version control's.
func (s site) files() (names []string, err error) {
	err = fs.WalkDir(os.DirFS(s.dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && (d.Name() == ".git" || !fs.ValidPath(name)):
			return fs.SkipDir
		case d.Type().IsRegular() && fs.ValidPath(name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// privateFiles spells out the program's private paths, file by file, in a site
// that has only been unpacked.
func (s site) privateFiles() (map[string]bool, error) {
	names, err := s.files()
	private := map[string]bool{}
	for _, name := range names {
		name = strings.TrimPrefix(strings.TrimPrefix(name, s.setupPath()+"/"), s.workPath()+"/")
		if slices.ContainsFunc(s.program.Private, func(p string) bool { return name == p || strings.HasPrefix(name, p+"/") }) {
			private[name] = true
		}
	}
	return private, err
}

// withhold moves the private files to the vault, and with them the copies that
// deploying has made.
func (p *prepared) withhold(private map[string]bool) error {
	names, err := p.built.files()
	if err != nil {
		return err
	}
	for _, name := range names {
		if !endsInOneOf(name, private) {
			if !strings.HasPrefix(name, home+"/") {
				p.Deployed = append(p.Deployed, name)
			}
			continue
		}
		target := filepath.Join(p.vault, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(p.built.dir, name), target); err != nil {
			return err
		}
		p.Private = append(p.Private, name)
	}
	return nil
}

func endsInOneOf(name string, endings map[string]bool) bool {
	for more := true; more; _, name, more = strings.Cut(name, "/") {
		if endings[name] {
			return true
		}
	}
	return false
}

// errObstructed means that code which ran in a site has put something in a private file's way.
var errObstructed = errors.New("a private file cannot be put in its place")

// reveal puts the private files into a site, in place of whatever has their names.
func (p *prepared) reveal(s site) error { return s.visit(p.revealIn) }

func (p *prepared) revealIn(root *os.Root) error {
	for _, name := range p.Private {
		stored := filepath.Join(p.vault, name)
		info, err := os.Stat(stored)
		if err != nil {
			return err
		}
		content, err := os.ReadFile(stored)
		if err != nil {
			return err
		}
		if folder, err := root.Lstat(path.Dir(name)); err != nil || !folder.IsDir() || root.RemoveAll(name) != nil {
			return errObstructed
		}
		if err := root.WriteFile(name, content, info.Mode()); err != nil {
			return err
		}
	}
	return nil
}
