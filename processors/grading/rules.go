package grading

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Rule is a choice that a track leaves to the organiser.
type Rule struct {
	Name string
	// Values are the choices. The first is the default, unless List is set.
	Values []string
	// List makes the rule's value a comma-separated subset of Values, by default
	// all of them. It may also be given as DEFAULT or NONE.
	List bool
	// Count also allows any whole number above 0.
	Count bool
	// Shared rules have main's value in every run, since they say who may see what.
	Shared bool
	// Meaning is one sentence for `scoreline rules`.
	Meaning string
}

// Default is the rule's value when a run does not set it.
func (r Rule) Default() string {
	if r.List {
		return strings.Join(r.Values, ",")
	}
	return r.Values[0]
}

// Choices lists the values that the rule can take, for people.
func (r Rule) Choices() string {
	if r.List {
		return "any of " + strings.Join(r.Values, ", ")
	}
	if r.Count {
		return strings.Join(r.Values, ", ") + ", or a whole number"
	}
	return strings.Join(r.Values, ", ")
}

// Departures returns those of a run's rules that differ from the defaults.
func (t Spec) Departures(values map[string]string) map[string]string {
	departures := map[string]string{}
	for _, rule := range t.Rules {
		if value, ok := values[rule.Name]; ok && value != rule.Default() {
			departures[rule.Name] = value
		}
	}
	return departures
}

// Resolve checks the rules that are set, each layer over the one before, and
// returns every rule of the track with its value in one spelling.
func (t Spec) Resolve(layers ...map[string]string) (map[string]string, error) {
	values, set := make(map[string]string, len(t.Rules)), map[string]string{}
	for _, rule := range t.Rules {
		values[rule.Name] = rule.Default()
	}
	for _, layer := range layers {
		maps.Copy(set, layer)
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		i := slices.IndexFunc(t.Rules, func(r Rule) bool { return r.Name == name })
		if i < 0 {
			known := strings.Join(slices.Sorted(maps.Keys(values)), ", ")
			return nil, fmt.Errorf("the %s track has no rule %q; its rules are: %s", t.Name, name, known)
		}
		var err error
		if values[name], err = t.Rules[i].parse(set[name]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Chosen checks the rules that are set, and returns only those, in one spelling.
func (t Spec) Chosen(set map[string]string) (map[string]string, error) {
	values, err := t.Resolve(set)
	maps.DeleteFunc(values, func(name, _ string) bool { _, chosen := set[name]; return !chosen })
	return values, err
}

func (r Rule) parse(text string) (string, error) {
	text = strings.TrimSpace(text)
	words := []string{text}
	switch n, _ := strconv.Atoi(text); {
	case r.Count && n > 0:
		return strconv.Itoa(n), nil
	case strings.EqualFold(text, "default"):
		return r.Default(), nil
	case r.List && strings.EqualFold(text, "none"):
		return "NONE", nil
	case r.List:
		words = strings.Split(strings.Trim(text, ", "), ",")
	}
	var chosen []int
	for _, word := range words {
		word = strings.TrimSpace(word)
		i := slices.IndexFunc(r.Values, func(v string) bool { return strings.EqualFold(v, word) })
		if i < 0 {
			return "", fmt.Errorf("rule %s cannot be %q; choose from %s", r.Name, word, strings.TrimPrefix(r.Choices(), "any of "))
		}
		chosen = append(chosen, i)
	}
	slices.Sort(chosen)
	words = words[:0]
	for _, i := range slices.Compact(chosen) {
		words = append(words, r.Values[i])
	}
	return strings.Join(words, ","), nil
}
