// Package labpolicy loads assignments.
package labpolicy

import (
	"context"
	"errors"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/labevent"
)

// Policy is an assignment that has been read and checked.
type Policy struct {
	Name           string
	Warnings       []string
	References     []Reference
	TimeMultiplier float64
	Memcheck       string
}

// Reference is a solution, as a file or folder, with a known result.
type Reference struct{ Name, Path, Expect string }

var errUnwritten = errors.New("loading assignments is not written yet")

// Read loads an assignment in any of the three formats.
func Read(string) (*Policy, error) { return nil, errUnwritten }

// Recognises reports whether path looks like an assignment.
func Recognises(string) bool { return false }

// ParseTask loads a buildservice task that has no folder.
func ParseTask(string, []byte) (*Policy, error) { return nil, errUnwritten }

// Pack stores the assignment's files.
func (p *Policy) Pack(context.Context, *blob.Store) (labevent.Assignment, error) {
	return labevent.Assignment{}, errUnwritten
}
