package main

import (
	"context"
	"database/sql"
	"path/filepath"
	"time"
)

// watchedServer is seen through its data folder and /proc, which costs it nothing.
type watchedServer struct {
	*liveServer
	topics *sql.DB
}

func startWatched(ctx context.Context, bin, data string, flags ...string) (*watchedServer, error) {
	s, err := startServer(ctx, bin, data, flags...)
	if err != nil {
		return nil, err
	}
	topics, err := sql.Open("sqlite", "file:"+filepath.Join(data, "topics.db")+"?mode=ro&_pragma=busy_timeout(10000)")
	if err != nil {
		s.stop()
		return nil, err
	}
	return &watchedServer{s, topics}, nil
}

func (s *watchedServer) close() {
	_ = s.topics.Close() // it was only read
	s.stop()
}

// settle waits until every stage has taken all that there is.
func (s *watchedServer) settle(ctx context.Context) error {
	const behind = `SELECT count(*) FROM (
		SELECT topic, next FROM commits UNION ALL
		SELECT column1, 0 FROM (VALUES ('scoreline.audit'), ('scoreline.facts')) WHERE column1 NOT IN (SELECT topic FROM commits)
	) AS done WHERE done.next < (SELECT max(runs.next) FROM runs WHERE runs.topic = done.topic)`
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for {
		var stages int
		if err := s.topics.QueryRowContext(ctx, behind).Scan(&stages); err != nil || stages == 0 {
			return err
		}
		<-time.After(2 * time.Millisecond)
	}
}

// spent returns the CPU so far of the processes that are running, and the bytes in the topics that match a pattern.
func (s *watchedServer) spent(ctx context.Context, topics string) (total price, err error) {
	tree := newProcessTree(s.pid)
	tree.sample()
	for _, cpu := range tree.members {
		total.cpu += cpu
	}
	err = s.topics.QueryRowContext(ctx, `SELECT sum(length(data)) FROM runs WHERE topic LIKE ?`, topics).Scan(&total.bytes)
	return total, err
}
