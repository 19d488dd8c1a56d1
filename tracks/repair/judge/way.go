package judge

import (
	"bytes"
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/format/unidiff"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// way is how a bug's patches are built.
type way struct {
	// FromScratch means that the build cannot run twice in one tree, so patches apply to the deployed one.
	FromScratch bool `json:"from_scratch,omitzero"`
	// InPlace means that the deployed tree does not build offline or with the first build's home, so only the built one is of use.
	InPlace bool `json:"in_place,omitzero"`
	// Prebuilt means that the deployed tree holds compiled files, and Frozen that not all of them can be made again.
	Prebuilt bool `json:"prebuilt,omitzero"`
	Frozen   bool `json:"frozen,omitzero"`
	// Replays and Javac say which incremental builds have matched a clean one. Without either, Refusal says why.
	Replays bool   `json:"replays,omitzero"`
	Javac   bool   `json:"javac,omitzero"`
	Refusal string `json:"refusal,omitzero"`
	// Remade lists the deployed files that the configure and build steps write.
	Remade []string `json:"remade,omitempty"`
}

func (w way) String() string {
	switch {
	case w.Replays || w.Javac:
		return "incremental"
	case w.Frozen:
		return "in the built tree, unchecked, as not all of it can be compiled again"
	case w.InPlace:
		return "in the built tree, as a second clean build fails offline"
	case w.Refusal != "":
		return "clean, as " + w.Refusal
	}
	return "clean"
}

// job is a site with a patch written in, and what is left to do to build it.
type job struct {
	site   site
	phases []phase
	// exempt are the guarded files that the phases may write.
	exempt []string
}

// begin takes the cheapest way that gives what a clean build would.
func (p *prepared) begin(ctx context.Context, changes []unidiff.Change) (job, error) {
	// A patch to a file that the build makes or edits fits only the built tree.
	fitsDeployed := p.FromScratch || !slices.ContainsFunc(changes, func(c unidiff.Change) bool {
		return !bytes.Equal(p.deployed.sourceFile(c.Path), p.built.sourceFile(c.Path))
	})
	if p.InPlace || !fitsDeployed {
		return p.inPlace(ctx, changes)
	}
	if s, ok, err := p.incrementally(ctx, changes); ok || err != nil {
		return job{site: s}, err
	}
	return p.clean(ctx, changes)
}

func (p *prepared) clean(ctx context.Context, changes []unidiff.Change) (j job, err error) {
	program := p.built.program
	j = job{phases: []phase{{"configure", program.Configure}, {"build", program.Build}}, exempt: p.Remade}
	if j.site, err = p.deployed.fork(); err != nil {
		return j, err
	}
	if err := p.change(j.site, changes, p.Prebuilt); err != nil || !p.Prebuilt || p.onlyEdits(changes) {
		return j, err
	}
	return j, j.site.clear(ctx)
}

func (p *prepared) inPlace(ctx context.Context, changes []unidiff.Change) (j job, err error) {
	program, edits := p.built.program, p.onlyEdits(changes)
	j.phases = []phase{{"build", program.Build}}
	if j.site, err = p.built.fork(); err != nil {
		return j, err
	}
	if err := p.change(j.site, changes, !p.Frozen || !edits); err != nil || edits {
		return j, err
	}
	if !p.InPlace || p.Frozen { // otherwise it is this step that may need the network
		j.phases = slices.Insert(j.phases, 0, phase{"configure", program.Configure})
		err = j.site.clear(ctx)
	}
	return j, err
}

// onlyEdits reports whether changes leave the set of sources and the way of building them as they were.
func (p *prepared) onlyEdits(changes []unidiff.Change) bool {
	return !slices.ContainsFunc(changes, func(c unidiff.Change) bool {
		return c.Delete || !isUnit(c.Path) && path.Ext(c.Path) != ".py" || p.start().sourceFile(c.Path) == nil
	})
}

// clear runs the clean step, whose failure is no matter.
func (s site) clear(ctx context.Context) error {
	_, err := s.run(ctx, s.program.Clean, "", buildTime, false)
	return err
}

// chooseWay builds the unpatched program in the ways that patches may be, as none must be
// blamed for a build that fails whenever it is repeated, or offline.
func (p *prepared) chooseWay(ctx context.Context, costly bool) error {
	program := p.built.program
	try := func(j job, err error) (*event.Fault, error) {
		if err != nil {
			return nil, err
		}
		return j.site.perform(ctx, event.BrokenBug, false, j.phases...)
	}
	if err := p.survey(); err != nil {
		return err
	}
	again, err := p.built.fork()
	fault, err := try(job{site: again, phases: []phase{{"build", program.Build}}}, err)
	if p.FromScratch = fault != nil; err == nil {
		err = p.deployed.takeHome(p.built)
	}
	if err == nil && costly {
		err = p.learnIncremental(ctx)
	}
	if err != nil || p.Replays || p.Javac {
		return err
	}
	switch fault, err = try(p.clean(ctx, nil)); {
	case err != nil || fault == nil:
	case p.FromScratch && program.Machine.Network:
		p.Fault, fault.Reason = fault, "without the network, which patched programs never have, "+fault.Reason
	case p.FromScratch:
		p.Prebuilt = false // it has built as it is
	default:
		p.InPlace = true
		fault, err = try(p.inPlace(ctx, nil))
		p.Frozen = fault != nil
	}
	return err
}

var compiledExtensions = []string{".o", ".lo", ".a", ".so", ".class"}

// survey holds the deployed tree against the built one.
func (p *prepared) survey() error {
	return p.deployed.visit(func(deployed *os.Root) error {
		return p.built.visit(func(built *os.Root) error {
			for _, name := range p.Deployed {
				before, err := deployed.Lstat(name)
				if err != nil {
					return err
				}
				if after, _ := built.Lstat(name); after == nil || !after.ModTime().Equal(before.ModTime()) {
					p.Remade = append(p.Remade, name)
				}
				if !p.Prebuilt && strings.HasPrefix(name, p.built.workPath()+"/") {
					p.Prebuilt = slices.Contains(compiledExtensions, path.Ext(name)) || before.Mode()&0o100 != 0 && isProgram(deployed, name)
				}
			}
			return nil
		})
	})
}

func isProgram(root *os.Root, name string) bool {
	file, err := root.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	size, _ := file.Read(magic[:])
	return string(magic[:size]) == "\x7fELF"
}
