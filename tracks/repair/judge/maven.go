package judge

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/tracks/repair/event"
)

// unresolved is how Maven says that it could not download something.
var unresolved = regexp.MustCompile(`Plugin (\S+) or one of its dependencies could not be resolved|Could not transfer (?:artifact|metadata) (\S+)|the artifact (\S+) has not been downloaded`)

// lacking names the first download that Maven's output says it lacks, if any.
func lacking(output []byte) string {
	return quote(string(unresolved.ReplaceAll(unresolved.Find(output), []byte("$1$2$3"))))
}

// fetch downloads what only the tests need. With no network, it finds out whether they have it.
func (p *prepared) fetch(ctx context.Context) error {
	s := p.built
	exit, err := s.run(ctx, s.program.Fetch, "", buildTime, s.program.Machine.Network)
	p.Lacks = lacking(exit.Stdout)
	return err
}

// blameDownloads puts a missing download first in what is wrong with a bug. Test scripts
// hide Maven's output, so such a bug may even seem sound, if none of its tests was seen to pass.
func (c *checker) blameDownloads(ctx context.Context, fault *event.Fault) (*event.Fault, error) {
	lacks := c.Lacks
	if lacks == "" && fault != nil && fault.Log != "" {
		log, err := c.built.work.Blobs.Bytes(ctx, fault.Log)
		if err != nil {
			return nil, err
		}
		lacks = lacking(log)
	}
	if lacks == "" || fault == nil && (len(c.bug.Tests.Passing) > 0 || c.bug.Reference != "") {
		return fault, nil
	}
	advice := "Maven has to download " + lacks + "; pass --setup-network"
	if c.bug.Program.Machine.Network {
		advice = "Maven could not download " + lacks + "; once it can, pass --force-reprocessing"
	}
	if fault == nil {
		return &event.Fault{Reason: advice}, nil
	}
	symptom, _, _ := strings.Cut(fault.Reason, ": exit status") // Maven's last line tells nothing
	fault.Reason = advice + ". As it is, " + symptom
	return fault, nil
}

var errStarvedMaven = fmt.Errorf("%w: the script's own timeout ended Maven while it waited for a CPU; use fewer workers", evaluator.ErrDisturbed)

// starvedMaven reports whether a script's timeout command ended Maven outside any test, with less than one core to itself.
func starvedMaven(seen observation) bool {
	const timedOut = 124
	inTest := slices.ContainsFunc(seen.record.Runners, func(r witness.Runner) bool { return !r.Finished })
	failed := slices.ContainsFunc(seen.record.Tests(), func(t witness.Test) bool { return t.Status.Failed() })
	return seen.exit.Code == timedOut && seen.exit.CPU < seen.exit.Wall*9/10 && !inTest && !failed
}

// forgetMirrors removes Maven's notes of where each download came from. Steps without the
// network do not see the host's settings, and Maven would not use what came from a mirror named there.
func (s site) forgetMirrors() error {
	return s.visit(func(root *os.Root) error {
		return fs.WalkDir(root.FS(), home+"/.m2", func(name string, d fs.DirEntry, unreadable error) error {
			if unreadable == nil && d.Type().IsRegular() && d.Name() == "_remote.repositories" {
				return root.Remove(name)
			}
			return nil
		})
	})
}
