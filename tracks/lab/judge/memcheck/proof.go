package memcheck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scoreline/scoreline/internal/blob/scratch"
	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
	"github.com/scoreline/scoreline/tracks/lab/event"
)

// mustFind lists, for each tool, the faults of kit/probe.c that it has to find.
var mustFind = map[tool][]string{
	asan:     {event.InvalidAccess, event.Lost, event.Reachable, event.OpenDescriptor},
	msan:     {event.Uninitialised},
	valgrind: {event.InvalidAccess, event.Lost, event.Reachable, event.OpenDescriptor, event.Uninitialised},
}

var packages = map[tool]string{
	asan:     "gcc g++ binutils` (for clang, `clang libclang-rt-dev",
	msan:     "clang libclang-rt-dev binutils` (version 14 or later of `clang",
	valgrind: "valgrind libc6-dbg binutils` (and a compiler, such as `gcc",
}

// errUnusable is wrapped by the error of a tool that is absent or fails its proof.
var errUnusable = errors.New("does not work here")

// machine is where tools run. image is the folder of its image, and empty on the host.
type machine struct {
	run   runner
	image string
}

type proof struct {
	sync.Mutex
	kit *kit
	err error
	// failed is when err was found.
	failed time.Time
}

// failureKeptFor is how long a tool that failed its proof is not tried again.
const failureKeptFor = time.Minute

// proofs has a *proof for each image, tool and compiler that this process has asked for.
var proofs sync.Map

// proved returns a kit that has found known faults, and none in a sound program.
func (m machine) proved(ctx context.Context, t tool, compiler string) (*kit, error) {
	entry, _ := proofs.LoadOrStore([3]string{m.image, string(t), compiler}, &proof{})
	p := entry.(*proof) //nolint:forcetypeassert // Nothing else is stored.
	p.Lock()
	defer p.Unlock()
	if p.kit != nil || p.err != nil && time.Since(p.failed) < failureKeptFor {
		return p.kit, p.err
	}
	p.err = nil
	temp, err := scratch.NewFolder("memcheck")
	if err != nil {
		return nil, err
	}
	defer temp.Discard()
	k, err := prove(ctx, m.run, temp.Path, t, compiler)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, evaluator.ErrDisturbed):
		return nil, err
	case err != nil:
		p.failed = time.Now()
		install := "install it"
		if m.image != "" {
			install += " in the image"
		}
		p.err = fmt.Errorf("%s with %s %w (%s): %s with `apt-get install %s`)", t, compiler, errUnusable, strings.TrimSpace(err.Error()), install, packages[t])
	default:
		p.kit = k
	}
	return p.kit, p.err
}

func prove(ctx context.Context, run runner, dir string, t tool, compiler string) (*kit, error) {
	s := session{kitSource: filepath.Join(dir, "kit"), scratch: filepath.Join(dir, "logs")}
	out := filepath.Join(dir, "out")
	err := errors.Join(os.Mkdir(s.kitSource, 0o755), os.Mkdir(s.scratch, 0o755), os.Mkdir(out, 0o755))
	if err != nil {
		return nil, err
	}
	if s.kit, err = buildKit(ctx, run, s.kitSource, t, compiler); err != nil {
		return nil, err
	}
	faults := append([]string{""}, mustFind[t]...)
	s.subject = probe(run, out, faults)
	seen, err := s.observe(ctx, false)
	if err != nil {
		return nil, err
	}
	for i, fault := range faults {
		found := seen.traces[i]
		switch {
		case fault == "" && (found.program == "" || len(found.defects) > 0):
			return nil, errors.New("it does not pass a sound program")
		case fault != "" && !slices.ContainsFunc(found.defects, func(d defect) bool { return d.kind == fault }):
			return nil, fmt.Errorf("it misses a known fault of kind %q", fault)
		}
	}
	return s.kit, nil
}

// probe is kit/probe.c, built in out, with a process for each fault.
func probe(run runner, out string, faults []string) Subject {
	return Subject{
		Strict: true, Processes: len(faults),
		Build: func(ctx context.Context, v Variant) (Programs, error) {
			_, err := run.command(ctx, append(v.Mounts, sandbox.Mount{Source: out, Target: "/out", Writable: true}),
				append([]string{v.Compiler, kitDir + "/probe.c", "-o", "/out/probe"}, v.Flags...)...)
			return Programs{Dir: out}, err
		},
		Run: func(ctx context.Context, _ Programs, launch Launch) ([]sandbox.Exit, error) {
			spec := sandbox.Spec{Mounts: append(launch.Mounts, sandbox.Mount{Source: out, Target: "/out"}), Reset: launch.Reset}
			for i, start := range launch.Processes {
				spec.Processes = append(spec.Processes, sandbox.Process{Args: append(start.Wrapper, "/out/probe", faults[i]), Env: start.Env})
			}
			result, err := run(ctx, spec)
			return result.Exits, err
		},
	}
}
