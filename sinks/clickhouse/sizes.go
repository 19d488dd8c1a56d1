package clickhouse

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
)

const (
	// censusDelay is the least time from an insert to the count that covers it.
	censusDelay = 5 * time.Second
	// censusPatience bounds the count that Close waits for.
	censusPatience = 3 * time.Second
	// smallTable is the number of rows up to which a proof reads a table whole.
	smallTable = 2000
)

// sizeOf is a query for a number that never falls while a table is sound.
// Repeated rows count only if exact is false, which needs no reading.
func sizeOf(table string, exact bool) string {
	size, from := "count()", table
	if exact {
		from += " FINAL"
	}
	if table == "stored_latest" { // its rows are replaced, by ones of a later grader or offset
		size, from = "sum(bitShiftLeft(bitShiftRight(revision, 48), 36) + bitAnd(revision, 0xFFFFFFFFFFFF))", table+" FINAL"
	}
	return fmt.Sprintf("SELECT '%s' AS name, toUInt64(%s) AS size FROM %s", table, size, from)
}

type size struct {
	Name string `ch:"name"`
	Size uint64 `ch:"size"`
}

// proveSizes finds lost rows, such as those of a part that ClickHouse has set aside as broken.
func (s *Store) proveSizes(ctx context.Context) error {
	var recorded, present []size
	err := s.writer.Select(ctx, &recorded, "SELECT name, size FROM stored_sizes FINAL WHERE database_id = ?", s.meta.database)
	if err != nil {
		return blame(err)
	}
	least := map[string]uint64{}
	for _, table := range recorded {
		least[table.Name] = table.Size
	}
	var queries []string
	for _, t := range newTables().inOrder() {
		query := sizeOf(t.name, false)
		if n := least[t.name]; n > 0 && (n <= smallTable || t.name == "stored_latest") {
			query = sizeOf(t.name, true) + " WHERE NOT ignore(*)" // reading a column tests its checksums
		}
		queries = append(queries, query)
	}
	if err := s.writer.Select(ctx, &present, strings.Join(queries, " UNION ALL ")); err != nil {
		return blame(err)
	}
	for _, table := range present {
		if table.Size < least[table.Name] {
			return UnsoundError{"has lost rows of " + table.Name}
		}
	}
	return nil
}

// census records the sizes of the tables that have grown, soon after and at Close.
// One that fails costs only an older size, so it is left to the next.
type census struct {
	store  *Store
	ctx    context.Context
	cancel context.CancelFunc
	// taking is held for the length of a count.
	taking sync.Mutex

	mu    sync.Mutex
	grown map[string]bool
	timer *time.Timer
	cost  time.Duration
}

func (c *census) note(table string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.grown == nil {
		c.grown = map[string]bool{}
		c.timer = time.AfterFunc(max(censusDelay, 20*c.cost), c.take)
	}
	c.grown[table] = true
}

// close takes the last count, unless the server is slow to.
func (c *census) close() {
	defer c.cancel()
	defer time.AfterFunc(censusPatience, c.cancel).Stop()
	c.take()
}

func (c *census) take() {
	c.taking.Lock()
	defer c.taking.Unlock()
	c.mu.Lock()
	var queries []string
	for table := range c.grown {
		queries = append(queries, sizeOf(table, true))
		c.timer.Stop()
	}
	c.grown = nil
	c.mu.Unlock()
	if len(queries) == 0 {
		return
	}
	start := time.Now()
	_ = c.store.writer.Exec(c.ctx, "INSERT INTO stored_sizes SELECT ?, name, size FROM ("+strings.Join(queries, " UNION ALL ")+")", c.store.meta.database)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cost = time.Since(start)
}
