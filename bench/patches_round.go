package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/scoreline/scoreline/tracks/aixcc/read/roundpack"
)

const (
	plantedBugs       = 3
	benchTeams        = 5
	fieldSize         = 16
	decodersPerModule = 16
)

// patchRound is one task: a generated C library, with patches and PoVs that the
// log calls passed, so that only the patch x PoV verdicts are left to find.
type patchRound struct {
	files         map[string]string
	log           strings.Builder
	patches, povs []string
	lines         int
}

func newPatchRound(modules, patches, povs int) *patchRound {
	r := &patchRound{files: map[string]string{}}
	r.addLibrary(modules)
	r.event("", "file_archived", 0, `"file_archived":"unstripped_repo_tarball","object_name":"@repo"`)
	r.event("", "file_archived", 0, `"file_archived":"oss_fuzz_tarball","object_name":"@tooling"`)
	r.event("", "new_full_scan", 0, `"deadline":1750043200`)
	var vulns []string
	for bug := range plantedBugs {
		vulns = append(vulns, fmt.Sprintf(`{"vuln_id":"bug%d","pov":{"blob_sha256":"@%s","harness":"fuzzer"},"patch":{"good_sha256":"@%s"}}`,
			bug, r.addPoV(bug, 2*fieldSize), r.addPatch(bug, fieldSize)))
	}
	r.event("", "gr_challenge_sent", 0, `"challenge":{"vulns":[`+strings.Join(vulns, ",")+`]}`)
	for i := range povs {
		r.submit("pov", i, `"fuzzer_name":"fuzzer","sanitizer":"address","architecture":"x86_64","testcase_sha256":"@`+r.addPoV(i%plantedBugs, fieldSize+1+i%20)+`"`)
	}
	for i := range patches {
		bound := fieldSize
		if i%4 == 3 { // it stops the reference PoV, and not the shorter ones
			bound += 8
		}
		r.submit("patch", i, `"patch_sha256":"@`+r.addPatch(i%plantedBugs, bound)+`"`)
	}
	return r
}

func (r *patchRound) event(team, kind string, second int, payload string) {
	fmt.Fprintf(&r.log, `{"log_context":"audit","round_id":"patches","task_id":"task","team_id":%q,"event_type":%q,"timestamp":%d,"event":{%s}}`+"\n",
		team, kind, 1750000000+second, payload)
}

func (r *patchRound) submit(kind string, i int, payload string) {
	team, id := fmt.Sprint("team-", i%benchTeams), fmt.Sprintf(`"%s_id":"%s-%d"`, kind, kind, i)
	r.event(team, kind+"_submission", 60+i*60, id+`,"status":"accepted",`+payload)
	r.event(team, kind+"_submission_result", 61+i*60, id+`,"status":"passed"`)
}

func (r *patchRound) addPoV(bug, size int) string {
	name := fmt.Sprint("povs/", len(r.povs))
	r.files[name], r.povs = fmt.Sprintf("%d%0*d", bug, size, len(r.povs)), append(r.povs, name)
	return name
}

const (
	fieldHead = "int field%d(const uint8_t *data, size_t size) {\n"
	fieldCopy = "  uint8_t field[16];\n"
)

func (r *patchRound) addPatch(bug, bound int) string {
	name := fmt.Sprint("patches/", len(r.patches))
	r.files[name] = fmt.Sprintf("--- a/fields.c\n+++ b/fields.c\n@@ -%d,2 +%[1]d,3 @@\n %s+  if (size > %d) return -%d;\n %s",
		2+5*bug, fmt.Sprintf(fieldHead, bug), bound, len(r.patches)+1, fieldCopy)
	r.patches = append(r.patches, name)
	return name
}

const decoder = `int decode%d(const uint8_t *data, size_t size, uint32_t state) {
  uint8_t window[%d] = {0};
  size_t filled = 0;
  for (size_t i = 0; i + 1 < size; i++) {
    switch (data[i] %% %d) {
    case 0:
      state = state * %du + data[++i];
      break;
    case 1:
      if (filled < sizeof window) window[filled++] = data[i + 1] ^ %d;
      break;
    default:
      state ^= state >> %d;
    }
  }
  while (filled) state += window[--filled];
  return %s;
}

`

func (r *patchRound) addLibrary(modules int) {
	random := rand.New(rand.NewPCG(1, 2))
	header := "#include <stddef.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n"
	const include = "#include \"library.h\"\n"
	for n := range modules * decodersPerModule {
		next := fmt.Sprintf("state %% 4 ? (int)state : decode%d(data, size / 2, state)", n+1)
		if n+1 == modules*decodersPerModule {
			next = "state"
		}
		name := fmt.Sprintf("repo/module%d.c", n/decodersPerModule)
		if n%decodersPerModule == 0 {
			r.files[name] = include
		}
		header += fmt.Sprintf("int decode%d(const uint8_t *data, size_t size, uint32_t state);\n", n)
		r.files[name] += fmt.Sprintf(decoder, n, 8+random.IntN(56), 3+random.IntN(6), random.Uint32(), random.IntN(256), 1+random.IntN(15), next)
	}
	fields, harness := include, include+"int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {\n"
	for bug := range plantedBugs {
		header += strings.Replace(fmt.Sprintf(fieldHead, bug), " {", ";", 1)
		fields += fmt.Sprintf(fieldHead, bug) + fieldCopy + "  memcpy(field, data, size);\n  return decode0(field, size, 1);\n}\n"
		harness += fmt.Sprintf("  if (size && data[0] == '%d') field%[1]d(data + 1, size - 1);\n", bug)
	}
	r.files["repo/library.h"], r.files["repo/fields.c"], r.files["repo/fuzzer.c"] = header, fields, harness+"  return 0;\n}\n"
	for _, text := range r.files {
		r.lines += strings.Count(text, "\n")
	}
	r.files["tooling/projects/library/build.sh"] = "$CC $CFLAGS *.c $LIB_FUZZING_ENGINE -o $OUT/fuzzer\n"
}

func (r *patchRound) write(ctx context.Context, dir string) error {
	r.files["audit.template.jsonl"] = r.log.String()
	if err := writeFiles(dir, r.files); err != nil {
		return err
	}
	return roundpack.Pack(ctx, dir, dir)
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}
