package evaluator

import (
	"fmt"

	"github.com/scoreline/scoreline/internal/sandbox"
)

// Branch returns this job's own writable version of the folder base. It is removed when the job ends.
func (w *Work) Branch(base string) (*sandbox.Branch, error) {
	box, err := w.pool.config.Sandbox()
	if err != nil {
		return nil, Lasting(err)
	}
	dir, err := w.Scratch()
	if err != nil {
		return nil, err
	}
	branch, err := box.Branch(base, dir)
	if err != nil {
		return nil, fmt.Errorf("make the job's own tree: %w", err)
	}
	return branch, nil
}

// CopiesOnWrite reports whether Branch does without a copy.
func (w *Work) CopiesOnWrite() bool {
	box, err := w.pool.config.Sandbox()
	if err != nil {
		return false
	}
	dir, err := w.Scratch()
	return err == nil && box.CopiesOnWrite(dir)
}

// Confined reports whether what the job runs is kept from the host's files.
func (w *Work) Confined() bool {
	box, err := w.pool.config.Sandbox()
	return err == nil && box.Confined()
}
