package labpolicy

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// unpriced stands for a test's points until they are worked out, so that those which a teacher sets can be told.
const unpriced = -1

// Groups are scored by one of two sets of keys. Packages in the 2023-07 draft use either.
var (
	graderKeys  = []string{"accept_score", "reject_score", "range", "grader_flags", "on_reject"}
	currentKeys = []string{"max_score", "score_aggregation", "require_pass", "scoring"}
)

// scorer builds the subtasks of a scoring problem.
type scorer struct {
	testData
	tests map[string]*event.Test
	// perGroup is DOMjudge's reading of accept_score: once for a group that passes, and not for each test.
	perGroup bool
	// built holds the groups so far, which are those that the next may require.
	built map[string]bool
}

// firstUse finds one of the keys in the data folder's documents.
func (d testData) firstUse(keys ...string) value {
	for _, name := range d.configured {
		for _, key := range keys {
			if v, found := d.documents[name].section().byKey[key]; found && v.given() {
				return v
			}
		}
	}
	return d.at(d.dir)
}

// score gives the tests their points, once every optional key has been applied.
func (d testData) score() {
	s := scorer{testData: d, tests: map[string]*event.Test{}, built: map[string]bool{}}
	for i, test := range d.assignment.Tests {
		s.tests[test.Name] = &d.assignment.Tests[i]
	}
	per := d.sidecar.get("accept_score_per").choice("", "test", "group")
	s.perGroup = per == "group" || per == "" && d.domjudge && d.firstUse("accept_score").given()
	grader, current := d.firstUse(graderKeys...), d.firstUse(currentKeys...)
	var root event.Subtask
	switch {
	case !d.scoring:
		if v := current.or(d.firstUse("accept_score")); v.given() && v.node.Value != "0" {
			v.fail("needs type: scoring in problem.yaml")
		}
	case len(d.tests) == 0:
	case current.given() && d.legacy:
		current.fail("is not in the legacy format; set problem_format_version in problem.yaml")
	case current.given() && grader.given():
		grader.fail("belongs to the legacy format, and cannot be mixed with %s", current.path)
	case d.legacy || grader.given():
		root = s.graded(".", d.tests)
	default:
		root = s.current(".", d.tests)
	}
	if root.Name != "" {
		d.assignment.Subtasks = &root
		s.share(root, root.Max)
	}
	for _, test := range s.tests {
		if test.Points == unpriced {
			test.Points = 1
		}
	}
}

// share divides points among the tests of a subtask, by the most that each part can score.
func (s scorer) share(subtask event.Subtask, points float64) {
	if test := s.tests[subtask.Name]; subtask.Aggregate == "" && test.Points == unpriced {
		test.Points = points
	}
	whole := reach(event.Sum, subtask.Parts)
	for _, part := range subtask.Parts {
		if part.Ignored || whole == 0 {
			s.share(part, 0)
		} else {
			s.share(part, points*part.Max/whole)
		}
	}
}

// reach is the most that parts can score together.
func reach(aggregate string, parts []event.Subtask) (most float64) {
	var each []float64
	for _, part := range parts {
		if !part.Ignored {
			each, most = append(each, part.Max), most+part.Max
		}
	}
	switch {
	case len(each) == 0:
	case aggregate == event.Least:
		return slices.Min(each)
	case aggregate == event.Most:
		return slices.Max(each)
	case aggregate == event.Average:
		return most / float64(len(each))
	}
	return most
}

// member is a test, or a folder with the tests in it.
type member struct {
	name  string
	tests []string
}

// members lists what lies directly in a folder, given all the tests under it in order.
func members(folder string, tests []string) (found []member) {
	for _, test := range tests {
		first, _, isFolder := strings.Cut(strings.TrimPrefix(test, folder+"/"), "/")
		switch name := path.Join(folder, first); {
		case !isFolder:
			found = append(found, member{name: name})
		case len(found) > 0 && found[len(found)-1].name == name && found[len(found)-1].tests != nil:
			found[len(found)-1].tests = append(found[len(found)-1].tests, test)
		default:
			found = append(found, member{name, []string{test}})
		}
	}
	return found
}

// scale lets a test's validator score it.
func (s scorer) scale(name string, scale event.Scale) {
	if test := s.tests[name]; s.validator != nil {
		test.Scale, test.Case.Processes[0].Match.Validator.MayScore = &scale, true
	}
}

// unbounded is a test with no highest score, of which there can be no percentage until its points are set.
func (s scorer) unbounded(name string, bound value) event.Subtask {
	points := s.tests[name].Points
	if points == unpriced {
		bound.fail("sets no highest score, which a grade needs; give one, or set points in scoreline.yaml")
		points = 1
	}
	s.scale(name, event.Scale{Max: points, Unscored: 1, Open: true})
	return event.Subtask{Name: name, Max: points}
}

// graded reads a folder as the legacy format's default grader does.
func (s scorer) graded(name string, tests []string) event.Subtask {
	settings, inside := s.settings(name), members(name, tests)
	onlyTests := !slices.ContainsFunc(inside, func(m member) bool { return m.tests != nil })
	group, usual := event.Subtask{Name: name, Aggregate: event.Sum}, "continue"
	if s.legacy || onlyTests {
		usual = "break"
	}
	group.Break = settings.get("on_reject").choice(usual, "break", "continue") == "break"
	readGraderFlags(&group, settings.get("grader_flags"))
	if v := settings.get("reject_score"); v.number(0) != 0 {
		v.fail("is not supported, unless it is 0")
	}
	group.Ignored = name == "sample" && s.ignoresSample()
	for _, m := range inside {
		switch {
		case group.Ignored:
			group.Parts = append(group.Parts, unpaid(m)...)
		case m.tests != nil:
			group.Parts = append(group.Parts, s.graded(m.name, m.tests))
		default:
			group.Parts = append(group.Parts, s.gradedTest(m.name))
		}
	}
	if accept := settings.get("accept_score"); s.perGroup && onlyTests && accept.given() && !s.declaresScores && !group.Ignored {
		s.payOnce(&group, accept)
		return group
	}
	group.Max = reach(group.Aggregate, group.Parts)
	if bounds := settings.get("range"); group.Max > top(bounds)*(1+1e-9) {
		if s.validator == nil {
			bounds.fail("ends at %g, but %s can score %g", top(bounds), path.Join("data", name), group.Max)
		}
		group.Max = top(bounds)
	}
	return group
}

func unpaid(m member) (parts []event.Subtask) {
	if m.tests == nil {
		return []event.Subtask{{Name: m.name}}
	}
	for _, test := range m.tests {
		parts = append(parts, event.Subtask{Name: test})
	}
	return parts
}

func (s scorer) payOnce(group *event.Subtask, accept value) {
	if group.Max = accept.number(1); len(group.Parts) == 1 || group.Aggregate == event.Least {
		return
	}
	if !s.sidecar.get("accept_score_per").given() {
		s.at(s.dir).warn("this is a DOMjudge package, so accept_score is paid once for a group; accept_score_per in scoreline.yaml can be test or group")
	}
	group.Aggregate = event.AllOrNothing
	for _, part := range group.Parts {
		s.scale(part.Name, event.Scale{Unscored: 1}) // a score for one test has no place here, and must not pass unseen
	}
}

func readGraderFlags(group *event.Subtask, flags value) {
	for _, word := range flags.words() {
		switch word {
		case event.Sum, event.Average, event.Least, event.Most:
			group.Aggregate = word
		case "worst_error", "no_errors", "first_error", "always_accept":
			group.AcceptAlways = word == "always_accept"
		case "accept_if_any_accepted":
			group.AcceptAny = true
		case "ignore_sample":
		default:
			flags.fail("the default grader has no flag %q", word)
		}
	}
}

// ignoresSample also holds where a package gives its other groups a worth, and the samples none.
func (s scorer) ignoresSample() bool {
	sample := s.settings("sample")
	switch {
	case !s.legacy, slices.Contains(s.own(".").get("grader_flags").words(), "ignore_sample"):
		return true
	case s.domjudge && !s.own("sample").given():
		return true
	}
	return s.validator != nil && !s.declaresScores && !s.firstUse("accept_score").given() &&
		s.firstUse("range").given() && !sample.get("range").given()
}

func (s scorer) gradedTest(name string) event.Subtask {
	settings := s.settings(name)
	accept, bounds := settings.get("accept_score"), settings.get("range")
	plain := accept.number(1)
	most := plain
	switch bounded := !math.IsInf(top(bounds), 1); {
	case s.validator != nil && bounded && (s.declaresScores || !accept.given()):
		most = top(bounds)
	case s.declaresScores && !accept.given(), s.validator != nil && !bounded && s.tests[name].Points != unpriced:
		return s.unbounded(name, bounds)
	case s.perGroup && !accept.given():
		most = 0
	}
	if most > 0 {
		s.scale(name, event.Scale{Max: most, Unscored: min(plain/most, 1)})
	}
	return event.Subtask{Name: name, Max: most}
}

// top is the upper end of a range.
func top(bounds value) float64 {
	words := bounds.words()
	if len(words) == 0 {
		return math.Inf(1)
	}
	most, err := strconv.ParseFloat(words[len(words)-1], 64)
	if len(words) == 2 && err == nil && most >= 0 && (most <= maxNumber || math.IsInf(most, 1)) {
		return most
	}
	bounds.fail("must be the lowest and the highest score, such as 0 100")
	return math.Inf(1)
}

// current reads a folder by the rules of 2025-09, or those of its draft, which had the keys under scoring.
func (s scorer) current(name string, tests []string) event.Subtask {
	own := s.own(name)
	draft := own.get("scoring")
	bound := own.get("max_score").or(draft.get("max_score")).or(draft.get("score"))
	aggregation, requires := own.get("score_aggregation").or(draft.get("aggregation")), own.get("require_pass").or(draft.get("require_pass"))
	group := event.Subtask{Name: name, Aggregate: event.Sum, Requires: s.required(name, requires)}
	defer func() { s.built[name] = true }()
	most := math.Inf(1)
	switch name {
	case ".", "sample":
		if v := bound.or(aggregation).or(requires); v.given() {
			v.fail("belongs in secret, or in a group under it")
		}
	case "secret":
		most = 100
	default:
		group.Aggregate = event.AllOrNothing
	}
	if name == "sample" {
		group.Ignored, group.Parts = true, unpaid(member{tests: tests})
		return group
	}
	group.Aggregate = aggregation.choice(group.Aggregate, event.AllOrNothing, event.Sum, event.Least)
	if bound.trimmed() == "unbounded" {
		most = math.Inf(1)
	} else {
		most = bound.number(most)
	}
	if group.Parts = s.subgroups(name, tests); group.Parts == nil {
		group.Parts = s.currentTests(group.Aggregate, tests, most, bound)
	}
	group.Max = reach(group.Aggregate, group.Parts)
	switch {
	case math.IsInf(most, 1):
	case group.Aggregate == event.AllOrNothing || math.Abs(group.Max-most) <= 1e-9*most:
		group.Max = most
	case group.Max > most && bound.given():
		bound.fail("is %g, but the groups in it can score %g", most, group.Max)
	}
	return group
}

// subgroups are the folders that have a configuration. Others only keep files tidy.
func (s scorer) subgroups(name string, tests []string) (groups []event.Subtask) {
	loose := ""
	for _, m := range members(name, tests) {
		if m.tests != nil && (name == "." || s.configuration(m.name) != "") {
			groups = append(groups, s.current(m.name, m.tests))
		} else {
			loose = cmp.Or(loose, m.name)
		}
	}
	if groups != nil && loose != "" {
		s.own(name).fail("holds groups, so %s must be one too, with a test_group.yaml, or lie in one", loose)
	}
	for _, inner := range s.configured {
		isGroupOrTest := s.tests[inner] != nil || s.built[inner]
		if groups == nil && strings.HasPrefix(inner, name+"/") && !isGroupOrTest && s.configuration(inner) != "" {
			s.own(inner).fail("makes a group, but the folder above it is none")
		}
	}
	return groups
}

func (s scorer) currentTests(aggregate string, tests []string, most float64, bound value) (parts []event.Subtask) {
	if aggregate != event.Least {
		most /= float64(len(tests))
	}
	for _, test := range tests {
		if math.IsInf(most, 1) {
			parts = append(parts, s.unbounded(test, bound))
			continue
		}
		if parts = append(parts, event.Subtask{Name: test, Max: most}); aggregate != event.AllOrNothing && most > 0 {
			s.scale(test, event.Scale{Max: most, Unscored: 1})
		}
	}
	return parts
}

func (s scorer) required(group string, list value) (names []string) {
	for _, item := range list.items() {
		name := item.slashed()
		if beside := path.Join(path.Dir(group), name); !s.built[name] && s.built[beside] {
			name = beside
		}
		if s.built[name] {
			names = append(names, name)
		} else if name != "sample" { // a package need have no samples
			item.fail("%q is no group that comes before this one", item.text())
		}
	}
	return names
}
