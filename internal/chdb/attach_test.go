package chdb

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestCloseWaitsForGuestsAndAdmitsNoMore(t *testing.T) {
	dir := engineDir(t)
	engine := start(t, dir)
	fill(t, engine.Endpoint())
	ep, release, err := Attach(t.Context(), dir)
	check(t, err)
	defer release()

	closed := make(chan error, 1)
	go func() { closed <- engine.Close() }()
	eventually(t, "new guests are turned away", func() bool {
		_, leave, err := Attach(t.Context(), dir)
		if err == nil {
			leave()
		}
		return errors.Is(err, ErrNotRunning)
	})
	wantFilled(t, ep)

	release()
	check(t, <-closed)
	wantNotRunning(t, dir)
}

func TestAttachFollowsTheOwnersLife(t *testing.T) {
	dir := filepath.Join(engineDir(t), "clickhouse")
	wantNotRunning(t, dir)

	o := spawnOwner(t, dir)
	want := o.endpoint(t)
	got, release, err := Attach(t.Context(), dir)
	check(t, err)
	release()
	if got != want {
		t.Errorf("Attach = %v, want %v", got, want)
	}

	o.kill()
	wantNotRunning(t, dir)
}

func wantNotRunning(t *testing.T, dir string) {
	t.Helper()
	_, release, err := Attach(t.Context(), dir)
	if err == nil {
		release()
	}
	if !errors.Is(err, ErrNotRunning) {
		t.Errorf("Attach = %v, want ErrNotRunning", err)
	}
}
