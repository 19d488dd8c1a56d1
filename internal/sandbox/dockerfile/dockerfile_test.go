package dockerfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStepsSeeTheirVariablesAndFolder(t *testing.T) {
	steps, err := Steps([]byte(`ARG V=1
FROM base:$V AS first
ARG V
ENV A="x y" B=$A
FROM other AS unused
RUN never
FROM first
LABEL a=b
WORKDIR p$V
ENV V new $A
COPY --from=unused *.c ${V} .
ADD ["a b", "$SRC/c"]
RUN make \
    # a comment
    all
RUN ["echo", "a b"]
RUN <<EOF
one
EOF
RUN cat <<-EOF >f
	two
	EOF
COPY <<EOF /etc/
"$A"
EOF
`), []string{"SRC=/src"})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range steps {
		got = append(got, fmt.Sprintf("%d %s %s %q %q %s %s %q", s.Line, s.Kind, s.WorkDir, s.Script, s.Sources, s.Target, s.From, s.Inline))
	}
	want := []string{
		`4 ENV /src "" []   []`,
		`9 WORKDIR /src/p1 "" []   []`,
		`10 ENV /src/p1 "" []   []`,
		`11 COPY /src/p1 "" ["*.c" "new x y"] /src/p1/ unused []`,
		`12 ADD /src/p1 "" ["a b"] /src/c  []`,
		`13 RUN /src/p1 "make     all" []   []`,
		`16 RUN /src/p1 "echo 'a b'" []   []`,
		`17 RUN /src/p1 "one\n" []   []`,
		`20 RUN /src/p1 "cat <<-EOF >f\n\ttwo\nEOF" []   []`,
		`23 COPY /src/p1 "" [] /etc/  [{"EOF" "\"x y\"\n"}]`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := fmt.Sprintf("%q %q %s", steps[0].Env, steps[0].ImageEnv, steps[5].Text); got != `["V=1" "SRC=/src" "A=x y" "B="] ["SRC=/src" "A=x y" "B="] RUN make all` {
		t.Error(got)
	}
}

func TestErrorsGiveTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "Dockerfile:1:",
		"ARG A":                  "no FROM",
		"\nRUN x":                "Dockerfile:2: RUN comes before",
		"FROM $UNSET":            "Dockerfile:1: FROM $UNSET names no image",
		"FROM a\nCOPY x":         "Dockerfile:2: COPY needs",
		"FROM a\n\nENV A":        "Dockerfile:3:",
		"FROM a\nENV":            "Dockerfile:2:",
		"FROM a\nMAKE x":         "Dockerfile:2: there is no instruction",
		"FROM a\nWORKDIR ${A":    "Dockerfile:2:",
		"FROM a\nRUN <<EOF\nx\n": "Dockerfile:2:",
		"FROM a\nENV A=xx\n" + strings.Repeat("ENV A=$A$A\n", 40): "past the limit",
	} {
		if _, err := Steps([]byte(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", text, err, want)
		}
	}
}

func TestEveryImageIsFoundAndRenamed(t *testing.T) {
	f, err := Parse([]byte("# syntax=front/end\n# escape=\\\nARG V=1\nFROM --platform=x \\\n a:$V AS one\nFROM one\n" +
		"COPY --from=b /x /y\nCOPY --from=one /x /y\nCOPY --from=0 /x /y\nRUN --mount=type=bind,from=c,target=/c true\nFROM scratch\n"))
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]string{}
	for _, use := range f.Images {
		names[use.Name] = fmt.Sprint("line", use.Line)
	}
	want := "# escape=\\\n\nARG V=1\nFROM line4 AS one\n\nFROM one\n" +
		"COPY --from=line7 /x /y\nCOPY --from=one /x /y\nCOPY --from=0 /x /y\nRUN --mount=type=bind,from=line10,target=/c true\nFROM scratch\n"
	if diff := cmp.Diff(want, string(f.Renamed(names))); diff != "" || len(names) != 3 || names["a:1"] == "" {
		t.Error(names, diff)
	}
}

func TestMayRead(t *testing.T) {
	for step, want := range map[string]bool{
		"COPY other dir": false, "RUN ls dir": false, "COPY ./dir/x /": true, "ADD d* /": true, "COPY . /": true, "COPY $X /": true,
		"RUN --mount=type=bind,target=/c ls": true,
	} {
		if f, err := Parse([]byte("FROM a\n" + step)); err != nil || f.MayRead("dir/x") != want {
			t.Errorf("%s: want %v (%v)", step, want, err)
		}
	}
}
