package worker

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/scoreline/scoreline/internal/remote/lease"
	"github.com/scoreline/scoreline/internal/testkit/want"
)

func TestAWorkerNamesItsLatestBuildsEachOnce(t *testing.T) {
	var held builds
	for i := range 100 {
		held.note(strconv.Itoa(i))
	}
	held.note("98")
	names := held.wish().Builds
	want.Equal(t, len(names), lease.MostBuilds)
	want.Equal(t, fmt.Sprint(names[:3]), "[98 99 97]")
}
