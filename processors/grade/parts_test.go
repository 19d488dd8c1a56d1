package grade

import (
	"fmt"
	"reflect"
	"testing"

	"go.uber.org/zap"

	"github.com/scoreline/scoreline/internal/testkit/want"
	"github.com/scoreline/scoreline/processors/grading/gradingtest"
	"github.com/scoreline/scoreline/schemas"
)

// bytesPerChange grades n facts at once and 20 more singly, and gives the mean size of what those publish.
func bytesPerChange(t *testing.T, n int, fact func(i int) schemas.Fact) (size int) {
	t.Helper()
	const changes = 20
	p := &processor{registry: gradingtest.LedgerRegistry(), logger: zap.NewNop()}
	c := newContest(gradingtest.Contest, p.registry)
	for i := range n + changes {
		f := fact(i)
		f.Time = int64(i + 1)
		want.NoError(t, f.Seal())
		want.NoError(t, c.add(f, int64(i)))
		if i < n-1 {
			continue
		}
		records, err := p.grade(t.Context(), c)
		want.NoError(t, err)
		for _, record := range records {
			if i >= n {
				size += len(record.Value)
			}
		}
	}
	return size / changes
}

func TestAChangeCostsAboutTheSameHoweverMuchThereIs(t *testing.T) {
	scattered := func(i int) string { return fmt.Sprint(i * 7919 % 10007) }
	for name, fact := range map[string]func(int) schemas.Fact{
		"entrants":    func(i int) schemas.Fact { return gradingtest.Points("t", scattered(i), i) },
		"tasks":       func(i int) schemas.Fact { return gradingtest.Points(scattered(i), "ann", i) },
		"submissions": func(i int) schemas.Fact { return gradingtest.Points("t", "ann", i) },
	} {
		if small, large := bytesPerChange(t, 500, fact), bytesPerChange(t, 5000, fact); large > 2*small {
			t.Errorf("a change publishes %d bytes beside 500 %s, and %d beside 5,000", small, name, large)
		}
	}
}

// A field that the comparisons left out would keep its old value in what is published.
func TestComparisonsCoverEveryField(t *testing.T) {
	want.Equal(t, reflect.TypeFor[schemas.Standing]().NumField(), 7)
	want.Equal(t, reflect.TypeFor[schemas.Sheet]().NumField(), 5)
}
