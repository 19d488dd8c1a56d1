package ossfuzz

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

func packed(files map[string]string) string {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	var archive bytes.Buffer
	return must(&archive, tree.Pack(&archive, fsys, nil)).String()
}

const arrangingDockerfile = "ARG TAG=1\r\nFROM base:${TAG}\r\n" + `
# WORKDIR no
RUN apt-get update && apt-get install -y zlib1g-dev && mkdir $SRC/made
ENV DIR lib
ENV CFLAGS="$CFLAGS -DFROM_DOCKERFILE"
COPY pkgs/old.tar $SRC/
RUN tar -xf $SRC/old.tar && \
    rm old.tar && mv old/fuzzer.c $SRC/harness.c && mv old/.aixcc $SRC/made/
ADD pkgs/old.tar added/
RUN git clone https://example.invalid/lib lib && cp lib/Makefile ${SRC}/from-clone
RUN curl -O https://example.invalid/dict.zip | tar x
COPY pkgs/absent.tar $SRC/
COPY *.dict seeds $SRC/more/
workdir "$DIR"
COPY build.sh $SRC/
`

func TestTheHostRunsTheStepsThatArrangeFiles(t *testing.T) {
	for name, confined := range map[string]bool{"confined": true, "unconfined": false} {
		t.Run(name, func(t *testing.T) {
			r, outside := newRig(t, "gcc", confined), filepath.Join(t.TempDir(), "outside")
			files := map[string]string{
				"Dockerfile": arrangingDockerfile + "RUN touch " + outside + "\nCOPY a.dict " + outside + "\n", "a.dict": "", "seeds/s": "", "unnamed.h": "",
				"pkgs/old.tar": packed(map[string]string{"old/fuzzer.c": harness, "old/.aixcc/pov": "", "lib/stale.c": ""}),
				"build.sh": `cd $SRC; ls made from-clone more/a.dict more/s added/old/fuzzer.c unnamed.h; test ! -e made/.aixcc; test ! -e lib/stale.c; cd -
					[[ $CFLAGS == *-DFROM_DOCKERFILE*-fsanitize=address* ]]; $CC $CFLAGS lib.c ../harness.c $LIB_FUZZING_ENGINE -o $OUT/fuzzer`,
			}
			r.tool(files)
			r.want(t, r.job(overflow, ""), "passed: AddressSanitizer")
			if _, err := os.Stat(outside); err == nil {
				t.Error("a step wrote to the host")
			}

			files["build.sh"] = "echo the table is missing; exit 1"
			r.tool(files)
			r.want(t, r.job(overflow, ""), "errored: the task does not build", "the table is missing", "--environment own",
				"line 5: RUN apt-get update && apt-get install -y zlib1g-dev && mkdir $SRC/made (it runs apt-get)",
				"line 12: RUN git clone", "line 13: RUN curl", "line 14: COPY pkgs/absent.tar $SRC/ (the tooling has no pkgs/absent.tar)")
		})
	}
}

func TestWhereTheSourceIsPut(t *testing.T) {
	r := newRig(t, "gcc", true)
	for dockerfile, place := range map[string]string{"": "/src/lib /src/lib", "FROM x": "/src /src/lib", "FROM x\nWORKDIR a/b": "/src/a/b /src/a/b", "FROM x\nWORKDIR /app": "/app /src/lib"} {
		start, source, _ := strings.Cut(place, " ")
		files := map[string]string{"build.sh": "test $PWD = " + start + "; cd " + source + "; " + buildScript}
		if dockerfile != "" {
			files["Dockerfile"] = dockerfile
		}
		r.tool(files)
		r.want(t, r.job(overflow, patchWith(mend)), "passed: no crash")
	}
}
