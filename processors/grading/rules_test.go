package grading_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/schemas"
)

var darts = grading.Spec{Name: "darts", Rules: []grading.Rule{
	{Name: "finish", Values: []string{"double", "any"}},
	{Name: "rings", Values: []string{"Inner", "Outer", "Bull"}, List: true},
}}

func TestResolveFillsInDefaultsAndGivesOneSpelling(t *testing.T) {
	for _, c := range []struct{ rule, given, want string }{
		{"finish", "any", "any"},
		{"finish", " ANY ", "any"},
		{"finish", "Default", "double"},
		{"rings", "DEFAULT", "Inner,Outer,Bull"},
		{"rings", "none", "NONE"},
		{"rings", "bull, inner,BULL,", "Inner,Bull"},
	} {
		want := map[string]string{"finish": "double", "rings": "Inner,Outer,Bull"}
		want[c.rule] = c.want
		got, err := darts.Resolve(map[string]string{c.rule: c.given})
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%s=%q gives %v, %v; want %v", c.rule, c.given, got, err, want)
		}
		if again, err := darts.Resolve(got); err != nil || !maps.Equal(again, want) {
			t.Errorf("resolving %v again gives %v, %v", got, again, err)
		}
	}
}

func TestResolveNamesTheChoicesWhenItRefuses(t *testing.T) {
	for _, c := range []struct{ rule, given, want string }{
		{"start", "any", `no rule "start"; its rules are: finish, rings`},
		{"finish", "triple", `cannot be "triple"; choose from double, any`},
		{"finish", "", `cannot be ""`},
		{"finish", "none", `cannot be "none"`},
		{"finish", "double,any", `cannot be "double,any"`},
		{"rings", "Inner,Edge", `cannot be "Edge"; choose from Inner, Outer, Bull`},
		{"rings", "", `cannot be ""`},
	} {
		if _, err := darts.Resolve(map[string]string{c.rule: c.given}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%q gives the error %v, want %q", c.rule, c.given, err, c.want)
		}
	}
}

func TestARunIsCheckedAgainstTheTracksRules(t *testing.T) {
	fact := schemas.Fact{Seq: 1, Kind: schemas.KindRun, Data: []byte(`{"name":"main","rules":{"finish":"ANY"}}`)}
	if err := darts.Check(fact); err != nil {
		t.Error(err)
	}
	for _, data := range []string{`{"name":"main","rules":{"finish":"triple"}}`, `{"name":"main","rules":[]}`, `{}`} {
		if fact.Data = []byte(data); darts.Check(fact) == nil {
			t.Errorf("the run %s was accepted", data)
		}
	}
}
