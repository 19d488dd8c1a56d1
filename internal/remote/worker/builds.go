package worker

import (
	"slices"
	"sync"

	"github.com/scoreline/scoreline/internal/remote/lease"
)

// builds are those that a worker has lately used or is making, the latest first.
type builds struct {
	mu    sync.Mutex
	names []string
}

func (b *builds) note(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	others := slices.DeleteFunc(b.names, func(other string) bool { return other == name })
	b.names = slices.Insert(others[:min(len(others), lease.MostBuilds-1)], 0, name)
}

func (b *builds) wish() lease.Wish {
	b.mu.Lock()
	defer b.mu.Unlock()
	return lease.Wish{Builds: slices.Clone(b.names)}
}
