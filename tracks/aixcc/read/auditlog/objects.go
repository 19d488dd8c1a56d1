package auditlog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/aixcc/event"
)

const (
	parallelCopies = 8
	hashesPerFact  = 10_000
	// maxReferenceBytes bounds a reference PoV or patch that is taken from a tarball.
	maxReferenceBytes = 64 << 20
)

// wanted lists the archived files that evaluation may need.
type wanted struct {
	files map[event.Hash]bool
	// references and tarballs are by task. Organisers keep their own PoVs and
	// patches in the source tarball, under .aixcc, rather than archive them.
	references, tarballs map[string][]event.Hash
	// heads are those of the tarballs that are no base, and toolings what builds them.
	heads, toolings map[string][]event.Hash
}

func newWanted() *wanted {
	type byTask = map[string][]event.Hash
	return &wanted{map[event.Hash]bool{}, byTask{}, byTask{}, byTask{}, byTask{}}
}

func (w *wanted) note(ev event.Event) {
	switch file, ok := ev.Tarball(); {
	case !ok:
	case file.Role == event.ToolingTarball:
		w.files[file.Object], w.toolings[ev.Task] = true, append(w.toolings[ev.Task], file.Object)
	case file.Role != event.BaseTarball:
		w.heads[ev.Task] = append(w.heads[ev.Task], file.Object)
		fallthrough
	default:
		w.tarballs[ev.Task] = append(w.tarballs[ev.Task], file.Object)
	}
	switch p := ev.Payload.(type) {
	case *event.PoV:
		w.files[p.Testcase] = true
	case *event.Patch:
		w.files[p.Hash] = true
	case *event.GroundTruth:
		for _, vuln := range p.Challenge.Vulns {
			w.references[ev.Task] = append(w.references[ev.Task], vuln.PoV.Hash, vuln.Patch.Good)
		}
	}
}

// Objects copies an organiser's archived files into the blob store.
type Objects struct {
	From, To *blob.Store
	// Problems are the files whose content is not what their name says.
	Problems publish.Problems
	// Prepare, unless nil, is called once for each source and tooling of a task, when both are in the blob store.
	Prepare func(ctx context.Context, task string, repo, tooling event.Hash) error

	prepared map[[2]event.Hash]bool
	// stated are the files that the contest knows of.
	stated map[event.Hash]bool
	// searched are the tarballs that were opened, with the references sought in each.
	searched map[string]bool

	mu       sync.Mutex
	held     map[event.Hash]bool
	faults   map[event.Hash]error
	incoming []event.Event
}

// Publish copies the files that the log names, and those that the contest's
// earlier lines did, and states which the blob store now holds.
func (o *Objects) Publish(ctx context.Context, l *Log, log publish.Log, contest *publish.Contest) error {
	if err := o.begin(ctx, log, contest.Name(), l.wanted); err != nil {
		return err
	}
	defer o.report()
	return o.sweep(ctx, contest, l.wanted, func(event.Hash) bool { return true })
}

func (o *Objects) begin(ctx context.Context, log publish.Log, contest string, w *wanted) (err error) {
	o.held, o.faults, o.searched = map[event.Hash]bool{}, map[event.Hash]error{}, map[string]bool{}
	o.prepared = map[[2]event.Hash]bool{}
	o.stated, err = recall(ctx, log, contest, w)
	return err
}

func (o *Objects) report() {
	for _, hash := range slices.Sorted(maps.Keys(o.faults)) {
		o.Problems.Add("object "+string(hash), o.faults[hash])
	}
}

// sweep copies those of the lacking files that are due, and states the new ones.
func (o *Objects) sweep(ctx context.Context, contest *publish.Contest, w *wanted, due func(event.Hash) bool) error {
	if err := o.copyAll(ctx, w, due); err != nil {
		return fmt.Errorf("copy the archived files: %w", err)
	}
	if err := o.prepare(ctx, w); err != nil {
		return err
	}
	fresh := slices.DeleteFunc(slices.Collect(maps.Keys(o.held)), func(hash event.Hash) bool { return o.stated[hash] })
	slices.Sort(fresh)
	for chunk := range slices.Chunk(fresh, hashesPerFact) {
		fact, err := publish.Fact(event.KindObjects, chunk)
		if err == nil {
			err = contest.Publish(ctx, fact)
		}
		if err != nil {
			return err
		}
	}
	maps.Copy(o.stated, o.held)
	return nil
}

func (o *Objects) prepare(ctx context.Context, w *wanted) error {
	for _, task := range slices.Sorted(maps.Keys(w.heads)) {
		for _, repo := range w.heads[task] {
			for _, tooling := range w.toolings[task] {
				if pair := [2]event.Hash{repo, tooling}; o.Prepare != nil && o.held[repo] && o.held[tooling] && !o.prepared[pair] {
					o.prepared[pair] = true
					if err := o.Prepare(ctx, task, repo, tooling); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// recall adds the wants of a contest's stored facts, and returns the files that
// it is known to have.
func recall(ctx context.Context, log publish.Log, contest string, w *wanted) (map[event.Hash]bool, error) {
	stated := map[event.Hash]bool{}
	return stated, publish.EachFact(ctx, log, schemas.TopicFacts, contest, func(fact schemas.Fact) error {
		var hashes []event.Hash
		if ev, err := event.FromFact(fact); err == nil {
			w.note(ev)
		} else if fact.Kind == event.KindObjects && schemas.Unmarshal(fact.Data, &hashes) == nil {
			for _, hash := range hashes {
				stated[hash] = true
			}
		}
		return nil
	})
}

func (o *Objects) copyAll(ctx context.Context, w *wanted, due func(event.Hash) bool) error {
	all := slices.Collect(maps.Keys(w.files))
	for _, byTask := range []map[string][]event.Hash{w.references, w.tarballs} {
		all = append(all, slices.Concat(slices.Collect(maps.Values(byTask))...)...)
	}
	lacks := func(hash event.Hash) bool { return hash != "" && !o.held[hash] }
	all = slices.DeleteFunc(all, func(hash event.Hash) bool { return !lacks(hash) })
	slices.Sort(all)
	copies, copyCtx := errgroup.WithContext(ctx)
	copies.SetLimit(parallelCopies)
	for _, hash := range slices.Compact(all) {
		if due(hash) {
			copies.Go(func() error { return o.copy(copyCtx, hash) })
		}
	}
	if err := copies.Wait(); err != nil {
		return err
	}
	for task, references := range w.references {
		for _, tarball := range w.tarballs[task] {
			if search := fmt.Sprint(tarball, references); o.held[tarball] && !o.searched[search] && slices.ContainsFunc(references, lacks) {
				o.searched[search] = true
				if err := o.extract(ctx, tarball, references); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (o *Objects) copy(ctx context.Context, hash event.Hash) error {
	err := o.To.CopyFrom(ctx, o.From, string(hash))
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case err == nil:
		o.held[hash] = true
		delete(o.faults, hash)
	case errors.Is(err, blob.ErrCorrupt):
		o.faults[hash] = err
	case !errors.Is(err, blob.ErrMissing): // the jobs that lack it say so
		return err
	}
	return nil
}

// extract stores the files under a tarball's .aixcc folder, and notes which of
// the references they are.
func (o *Objects) extract(ctx context.Context, tarball event.Hash, references []event.Hash) error {
	path, err := o.To.Path(ctx, string(tarball))
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var storeErr error
	err = tree.Walk(file, func(name string, size int64, content io.Reader) error {
		if !strings.Contains("/"+name, "/.aixcc/") || size > maxReferenceBytes {
			return nil
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		var hash string
		if hash, storeErr = o.To.PutBytes(ctx, data); storeErr == nil && slices.Contains(references, event.Hash(hash)) {
			o.held[event.Hash(hash)] = true
		}
		return storeErr
	})
	if err != nil && storeErr == nil {
		o.faults[tarball] = err
	}
	return storeErr
}
