package labpolicy

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

// Demand is what a package asks of a solution, on some of its tests.
type Demand struct {
	// Covers holds the names of the tests, and Groups those that Score is for. All of the problem is ".".
	Covers map[string]bool
	Groups []string
	// Every test's verdict must be among Permitted, and one among Required, unless that list is empty.
	Permitted, Required []string
	// Score is the lowest and the highest, if it is given.
	Score []float64
	// Message must be part of one test's message for the judges.
	Message string
	// Timed means that these runs must fit in a time limit that is measured.
	Timed bool
}

var (
	runTimeErrors = []string{event.Crash, event.NonzeroExit, event.MemoryLimit, event.OutputLimit}
	// verdictsOf has our verdicts for each of the format's and of DOMjudge's.
	verdictsOf = map[string][]string{
		"AC": {event.Pass}, "ACCEPTED": {event.Pass}, "CORRECT": {event.Pass},
		"WA": {event.WrongOutput}, "WRONG-ANSWER": {event.WrongOutput}, "NO-OUTPUT": {event.WrongOutput},
		"TLE": {event.Timeout}, "TIMELIMIT": {event.Timeout}, "TIME-LIMIT-EXCEEDED": {event.Timeout},
		"RTE": runTimeErrors, "RUN-ERROR": runTimeErrors, "RUN-TIME-ERROR": runTimeErrors,
		"OUTPUT-LIMIT": {event.OutputLimit}, "COMPILER-ERROR": {event.CompileError, event.NoSources},
	}
	// folderDemands are the permitted and the required verdicts of the usual folders.
	folderDemands = map[string][2]string{
		Accepted: {"AC", ""}, "rejected": {"", "RTE TLE WA"}, "wrong_answer": {"AC WA", "WA"}, "time_limit_exceeded": {"AC TLE", "TLE"},
		"run_time_error": {"AC RTE", "RTE"}, "brute_force": {"AC RTE TLE", "RTE TLE"}, PartlyAccepted: {},
	}
	expectedTag = regexp.MustCompile(`(?i)@EXPECTED_(?:RESULTS|SCORE)@: *([\w.][\w., -]*)`)
	python2     = regexp.MustCompile(`^#!.*python2`)
	braces      = regexp.MustCompile(`\{([^{}]*)\}`)
)

func verdicts(words []string) (all []string) {
	for _, word := range words {
		all = append(all, verdictsOf[strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(word)), "_", "-")]...)
	}
	return all
}

func (v value) verdicts(fallback []string) []string {
	if !v.given() {
		return fallback
	}
	for _, word := range v.texts() {
		if verdicts([]string{word}) == nil {
			v.fail("has %q, which is none of AC, WA, TLE and RTE", word)
		}
	}
	return verdicts(v.texts())
}

// glob is a pattern of submissions.yaml, with its braces expanded.
type glob []string

func (e entry) glob() glob {
	const most = 1000
	patterns := glob{e.key}
	for i := 0; i < len(patterns); {
		at := braces.FindStringSubmatchIndex(patterns[i])
		if at == nil {
			i++
			continue
		}
		var expanded glob
		for choice := range strings.SplitSeq(patterns[i][at[2]:at[3]], ",") {
			expanded = append(expanded, patterns[i][:at[0]]+choice+patterns[i][at[1]:])
		}
		if patterns = slices.Replace(patterns, i, i+1, expanded...); len(patterns) > most {
			e.fail("stands for more than %d patterns", most)
			return nil
		}
	}
	return patterns
}

// match gives the outermost of a name and its folders that matches, or "".
func (g glob) match(name string) (found string) {
	for ; name != "."; name = path.Dir(name) {
		if slices.ContainsFunc(g, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }) {
			found = name
		}
	}
	return found
}

func (d testData) submissions() {
	dir := filepath.Join(d.loader.dir, "submissions")
	labels := d.optionalDocument(filepath.Join(dir, "submissions.yaml"))
	for _, folder := range visible(dir) {
		for _, name := range visible(filepath.Join(dir, folder)) {
			r := Reference{Name: folder + "/" + name, Path: filepath.Join(dir, folder, name), Expect: folder, Constants: d.constants}
			files := filesUnder(d.at(r.Path), r.Path)
			d.label(&r, labels)
			d.readTags(&r, files)
			_, usual := folderDemands[folder]
			switch {
			case !slices.ContainsFunc(slices.Collect(maps.Keys(files)), d.isAllowed), isPython2(r.Path):
				d.at(r.Path).warn("is in none of the lab's languages, and is left out")
			case !usual && r.Demands == nil && r.Verdicts == nil:
				d.at(r.Path).warn("has no expected result, and is left out")
			default:
				d.References = append(d.References, r)
			}
		}
	}
}

// isPython2 goes by the first line, as the legacy format does.
func isPython2(file string) bool {
	content, _ := readFile(file, maxDocumentBytes) // a folder has no first line
	return python2.Match(content)
}

func (d testData) isAllowed(file string) bool {
	return slices.ContainsFunc(d.assignment.Recipe.Languages, func(language event.Language) bool { return takes(language, file) })
}

// label gives a solution the demands of its folder and of submissions.yaml.
func (d testData) label(r *Reference, labels value) {
	usual, own := folderDemands[r.Expect], d.at(labels.file)
	for _, e := range labels.entries() {
		if e.glob().match(r.Name) == "" {
			continue
		}
		if e.key == r.Expect {
			own = e.value
		} else {
			d.demand(r, e.value, nil, [2]string{})
		}
		e.allow("language", "entrypoint", "authors", "model_solution")
		for _, inner := range e.entries() {
			if first, _, _ := strings.Cut(inner.key, "/"); first == "sample" || first == "secret" || strings.ContainsAny(first, "*{") {
				d.demand(r, e.get(plainKey(inner.key)), inner.glob(), [2]string{})
			}
		}
	}
	// Before 2025-09, three of the folders name only the first verdict that is not a pass.
	firstOnly := !d.final && !own.given() && slices.Contains([]string{"wrong_answer", "time_limit_exceeded", "run_time_error"}, r.Expect)
	if firstOnly {
		r.Verdicts, usual = verdicts([]string{usual[1]}), [2]string{}
	}
	d.demand(r, own, nil, usual)
}

// demand adds what v asks on the tests that scope matches, or on all.
func (d testData) demand(r *Reference, v value, scope glob, usual [2]string) {
	demand := Demand{
		Covers: map[string]bool{}, Message: v.get("message").text(),
		Permitted: v.get("permitted").verdicts(verdicts(strings.Fields(usual[0]))),
		Required:  v.get("required").verdicts(verdicts(strings.Fields(usual[1]))),
	}
	for _, test := range d.tests {
		group := "."
		if scope != nil {
			group = scope.match(test)
		}
		if group != "" {
			demand.Covers[test], demand.Groups = true, append(demand.Groups, group)
		}
	}
	if demand.Groups = slices.Compact(demand.Groups); scope != nil && len(demand.Groups) == 0 {
		v.fail("matches no test")
	}
	if score := v.get("score").items(); len(score) > 2 || len(score) > 0 && !d.scoring {
		v.get("score").fail("must be a number or a list of two, in a scoring problem")
	} else if len(score) > 0 {
		demand.Score = []float64{score[0].number(0), score[len(score)-1].number(0)}
	}
	switch v.get("use_for_time_limit").choice("true", "true", "false", "lower", "upper") {
	case "true":
		demand.Timed = demand.Permitted != nil && !slices.Contains(demand.Permitted, event.Timeout)
	case "lower":
		demand.Timed = true
	}
	if demand.Permitted != nil || demand.Required != nil || demand.Score != nil || demand.Message != "" || demand.Timed {
		r.Demands = append(r.Demands, demand)
	}
}

// readTags reads DOMjudge's labels in a solution's text. Their verdicts replace those that a folder names before 2025-09.
func (d testData) readTags(r *Reference, files map[string]string) {
	var tagged []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content, _ := readFile(files[name], maxDocumentBytes) // it is reported when the solution is run
		for _, tag := range expectedTag.FindAllSubmatch(content, -1) {
			if v := d.scalar(files[name], "@EXPECTED_SCORE@", string(tag[1])); v.bare() && d.scoring {
				r.Demands = append(r.Demands, Demand{Groups: []string{"."}, Score: []float64{v.number(0), v.number(0)}})
				d.domjudge = true
			} else {
				tagged = append(tagged, verdicts(strings.Split(v.text(), ","))...)
			}
		}
	}
	if tagged != nil {
		r.Verdicts = tagged
	}
}
