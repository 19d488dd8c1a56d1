package sources

import (
	"path"
	"regexp"
	"slices"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

var (
	pytestFile  = regexp.MustCompile(`^(test_.*|.*_test|tests?)\.py$`)
	pytestCode  = regexp.MustCompile(`(?m)^\s*(async\s+)?(def test|class Test|(import|from)\s+(pytest|unittest)\b)`)
	junitSource = regexp.MustCompile(`\b(import\s+(static\s+)?|package\s+)(org\s*\.\s*(junit|opentest4j|hamcrest)|junit)\s*[.;]`)
)

// isOwnTest reports whether a student's source is a test, or stands for a part of the lab's framework.
// Such a file is neither built, run nor searched for banned functions.
func (c *chooser) isOwnTest(name string, text []byte) bool {
	base := path.Base(name)
	switch {
	case slices.ContainsFunc(c.recipe.Programs, func(program string) bool { return path.Base(program) == base }):
		return false
	case c.recipe.Framework == event.Pytest:
		return base == "conftest.py" || pytestFile.MatchString(base) && pytestCode.Match(text)
	case c.recipe.Framework == event.JUnit:
		return slices.Contains([]string{"Test.java", "Assert.java", "Assertions.java"}, base) || junitSource.Match(commentOrLiteral.ReplaceAll(text, nil))
	}
	return false
}

// keepForUnitTests adds the sources that no program needs, since unit tests may use any.
func (c *chooser) keepForUnitTests() {
	taken := map[string]bool{}
	for name := range c.Texts {
		taken[path.Base(name)] = true
	}
	for _, name := range c.sources {
		if c.standing[name] == ordinary && (c.dialect == Python || !taken[path.Base(name)]) {
			c.Texts[name] = c.texts[name]
		}
	}
}
