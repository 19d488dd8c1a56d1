package testlog

import (
	"encoding/xml"
	"maps"
	"regexp"
	"strings"
)

var (
	mavenTest    = regexp.MustCompile(`^.*-Dtest=(\S+)`)
	gradleResult = regexp.MustCompile(`^([^>].+)\s+(PASSED|FAILED)$`)
	gradleTest   = regexp.MustCompile(`^[^>]\S*\s+>\s+\S+$`)
	phpunitSuite = regexp.MustCompile(`^([\pL\pN_].+) \(.+\)$`)
	phpunitMarks = map[string]Status{"✔": Passed, "✘": Failed, "↩": Skipped}
)

// maven reads a traced script that runs `mvn -Dtest=NAME` for each test. A result belongs to the oldest command that
// lacks one. A result that no command waits for, as that of an install, goes only to a command that is left over.
func maven(log string, found Statuses) {
	var (
		waiting []string
		spare   []Status
	)
	for line := range strings.SplitSeq(log, "\n") {
		line = strings.TrimSpace(line)
		if match := mavenTest.FindStringSubmatch(line); match != nil {
			waiting = append(waiting, match[1])
		}
		switch passed := strings.HasSuffix(line, "BUILD SUCCESS"); {
		case !passed && !strings.HasSuffix(line, "BUILD FAILURE"):
		case len(waiting) == 0:
			spare = append(spare, passedIf(passed))
		default:
			found[waiting[0]], waiting = passedIf(passed), waiting[1:]
		}
	}
	for i := range min(len(waiting), len(spare)) {
		found[waiting[i]] = spare[i]
	}
}

// gradle reads "Class > test PASSED", where other output may come between the name and the status.
func gradle(log string, found Statuses) {
	running := ""
	for line := range strings.SplitSeq(log, "\n") {
		line = strings.TrimSpace(line)
		switch match := gradleResult.FindStringSubmatch(line); {
		case match != nil:
			found[match[1]], running = Status(match[2]), ""
		case gradleTest.MatchString(line):
			running = line
		case running != "" && (Status(line) == Passed || Status(line) == Failed):
			found[running], running = Status(line), ""
		}
	}
}

// phpunit reads --testdox: a heading for each class, and a mark before each test.
func phpunit(log string, found Statuses) {
	// What the harness calls the class of a test that comes before any heading.
	suite := "None"
	for line := range strings.SplitSeq(log, "\n") {
		if match := phpunitSuite.FindStringSubmatch(line); match != nil {
			suite = match[1]
			continue
		}
		for mark, status := range phpunitMarks {
			if name, ok := strings.CutPrefix(trimLeft(line), mark); ok {
				found.setWithin([]string{suite}, " > ", trimLeft(name), status)
			}
		}
	}
}

// doctest reads the XML of `-s -r=xml`. Only subcases are tests, and one fails if an expression anywhere in it does.
// A report that is cut off or malformed has no tests.
func doctest(log string, found Statuses) {
	start := strings.Index(log, "<doctest")
	if start < 0 {
		return
	}
	type subcase struct {
		name   string
		failed bool
	}
	var (
		testCase string
		open     []subcase
		read     = Statuses{}
	)
	decoder := xml.NewDecoder(strings.NewReader(log[start:]))
	for {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		switch element := token.(type) {
		case xml.StartElement:
			switch tag := element.Name.Local; {
			case tag == "TestCase":
				testCase = attribute(element, "name")
			case tag == "SubCase":
				open = append(open, subcase{name: attribute(element, "name")})
			case tag == "Expression" && len(open) > 0 && attribute(element, "success") != "true":
				open[len(open)-1].failed = true
			}
		case xml.EndElement:
			switch element.Name.Local {
			case "doctest":
				maps.Copy(found, read)
				return
			case "SubCase":
				ended, status := open[len(open)-1], Passed
				open = open[:len(open)-1]
				if ended.failed {
					status = Failed
					if len(open) > 0 {
						open[len(open)-1].failed = true
					}
				}
				read.setWithin([]string{testCase}, " > ", ended.name, status)
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
