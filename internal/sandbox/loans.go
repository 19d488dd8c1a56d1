package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

// Under root each sandbox has a user of its own, so that its processes are
// counted apart. The numbers are in a range that distributions leave unassigned.
const (
	payloadGID = 60800
	firstUID   = 60800
	lastUID    = 61183
)

// user is a user number that is ours for as long as lock is open.
type user struct {
	id, holders int
	lock        *os.File
}

func (u *user) release() {
	if u == nil {
		return
	}
	if u.holders--; u.holders == 0 {
		_ = u.lock.Close()
	}
}

// loan is a mount source that has been opened up for the runs that are using it.
type loan struct {
	runs int
	// owner is who a writable source was given to, under root.
	owner *user
	// turn is held while the source is being changed, which may take long. It guards undo.
	turn sync.Mutex
	undo func() error
}

// ledger guards loans, and the counts in loans and users.
var (
	ledger sync.Mutex
	loans  = map[Mount]*loan{}
)

// borrow makes the spec's mounts usable by the payload, and ours again after the last run that uses them.
func (l *launch) borrow(spec Spec, switchUser bool) error {
	var sources []Mount
	for _, m := range spec.Mounts {
		if m.overlaid() {
			sources = append(sources, Mount{Source: m.branch.path(supervisor.UpperDir), Writable: true})
		} else if m.memoryBytes == 0 && (m.Writable || switchUser) {
			sources = append(sources, Mount{Source: m.Source, Writable: m.Writable})
		}
	}
	runAs, taken, err := l.register(sources, switchUser)
	for i := 0; err == nil && i < len(taken); i++ {
		err = taken[i].open(sources[i], runAs)
	}
	return err
}

// register enters a run in the ledger, in one step, so that runs agree on who owns what.
func (l *launch) register(sources []Mount, switchUser bool) (runAs *user, taken []*loan, err error) {
	ledger.Lock()
	defer ledger.Unlock()
	if switchUser {
		if runAs, err = userFor(sources); err != nil {
			return nil, nil, err
		}
		runAs.holders++
		l.plan.UID, l.plan.GID = runAs.id, payloadGID
		l.cleanups = append(l.cleanups, func() error {
			ledger.Lock()
			defer ledger.Unlock()
			runAs.release()
			return nil
		})
	}
	for _, m := range sources {
		lent := cmp.Or(loans[m], &loan{})
		if m.Writable && lent.owner == nil && runAs != nil {
			lent.owner = runAs
			runAs.holders++
		}
		lent.runs++
		loans[m], taken = lent, append(taken, lent)
		l.cleanups = append(l.cleanups, func() error { return lent.giveBack(m) })
	}
	return runAs, taken, nil
}

// userFor returns a free user, or the one that has a source already: runs that write to one folder share a user.
func userFor(sources []Mount) (u *user, err error) {
	for _, m := range sources {
		if lent := loans[m]; lent != nil && lent.owner != nil {
			if u != nil && u != lent.owner {
				return nil, fmt.Errorf("%s and another writable mount are in use by two unrelated runs", m.Source)
			}
			u = lent.owner
		}
	}
	for id := firstUID; u == nil; id++ {
		lock, err := lockUser(id)
		if err == nil {
			u = &user{id: id, lock: lock}
		} else if id == lastUID || !errors.Is(err, unix.EADDRINUSE) {
			return nil, fmt.Errorf("reserve a user: %w", err)
		}
	}
	return u, nil
}

func (lent *loan) open(m Mount, runAs *user) (err error) {
	lent.turn.Lock()
	defer lent.turn.Unlock()
	if lent.undo != nil {
		return nil
	}
	if lent.undo, err = openUp(m, runAs); err != nil {
		return fmt.Errorf("open up %s: %w", m.Source, err)
	}
	return nil
}

func (lent *loan) giveBack(m Mount) (err error) {
	lent.turn.Lock()
	defer lent.turn.Unlock()
	ledger.Lock()
	last := lent.runs == 1
	ledger.Unlock()
	if last && lent.undo != nil {
		err, lent.undo = lent.undo(), nil
	}
	ledger.Lock()
	defer ledger.Unlock()
	if lent.runs--; lent.runs == 0 {
		lent.owner.release()
		delete(loans, m)
	}
	return err
}

// openUp gives a writable source to the payload's user, and lets the payloads' group read a private read-only one.
func openUp(m Mount, runAs *user) (undo func() error, err error) {
	var was unix.Stat_t
	if err := unix.Stat(m.Source, &was); err != nil {
		return nil, err
	}
	if m.Writable && runAs == nil {
		return func() error { return handOver(m.Source, -1, -1, true) }, handOver(m.Source, -1, -1, false)
	}
	if m.Writable {
		return func() error { return handOver(m.Source, int(was.Uid), int(was.Gid), true) }, handOver(m.Source, runAs.id, payloadGID, false)
	}
	mode := uint32(was.Mode) & 0o7777 //nolint:unconvert // narrower on darwin
	need := mode >> 6 & 0o5
	if mode&need == need {
		return nil, nil
	}
	set := func(gid int, mode uint32) error {
		return ignoreMissing(errors.Join(os.Chown(m.Source, -1, gid), unix.Chmod(m.Source, mode)))
	}
	return func() error { return set(int(was.Gid), mode) }, set(payloadGID, mode&^0o070|need<<3)
}

// handOver makes a tree readable and writable for its owner, who becomes uid unless that is -1.
// It follows no link, and leaves no set-user-ID bit. To tidy is to remove pipes and sockets, which cannot be copied.
func handOver(path string, uid, gid int, tidy bool) error {
	return tree.Traverse(path, func(e *tree.Entry) error {
		kind, mode := e.Stat.Mode&unix.S_IFMT, uint32(e.Stat.Mode)&0o7777 //nolint:unconvert // narrower on darwin
		if tidy && e.PathBytes > 0 && (kind == unix.S_IFIFO || kind == unix.S_IFSOCK) {
			return unix.Unlinkat(e.Dir, e.Name, 0)
		}
		want := mode&0o1777 | 0o600
		if e.IsDir() {
			want |= 0o100
		}
		if kind != unix.S_IFLNK && want != mode && (os.Geteuid() == 0 || int(e.Stat.Uid) == os.Geteuid()) {
			if err := chmodNoFollow(e.Dir, e.Name, want); err != nil {
				return err
			}
		}
		if uid < 0 || kind == unix.S_IFCHR || kind == unix.S_IFBLK {
			return nil
		}
		return unix.Fchownat(e.Dir, e.Name, uid, gid, unix.AT_SYMLINK_NOFOLLOW)
	}, nil)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
