package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/scoreline/scoreline/tracks/aixcc/read/roundpack"
)

const (
	plantedBugs = 3
	benchTeams  = 5
	fieldSize   = 16
)

// subject is a C project whose planted bugs each overflow a field of fieldSize bytes.
type subject struct {
	// files has the source under repo/, and tooling/projects/library/build.sh, which makes $OUT/fuzzer.
	files map[string]string
	// pov fills a bug's field with size bytes, and patch refuses more than bound. The serial number makes each distinct.
	pov   func(bug, size, serial int) string
	patch func(bug, bound, serial int) string
}

// aim is the bug of a PoV or patch, with the size that it sends or allows.
type aim struct{ bug, size int }

// patchRound is one task, with patches and PoVs that the log calls
// passed, so that only the patch x PoV verdicts are left to find.
type patchRound struct {
	subject       subject
	files         map[string]string
	aims          map[string]aim
	log           strings.Builder
	id            string
	patches, povs []string
}

// openRound announces the task, and nothing else.
func openRound(id string, s subject) *patchRound {
	r := &patchRound{id: id, subject: s, files: maps.Clone(s.files), aims: map[string]aim{}}
	r.event("", "file_archived", 0, `"file_archived":"unstripped_repo_tarball","object_name":"@repo"`)
	r.event("", "file_archived", 0, `"file_archived":"oss_fuzz_tarball","object_name":"@tooling"`)
	r.event("", "new_full_scan", 0, `"deadline":1750043200`)
	return r
}

func newPatchRound(s subject, patches, povs int) *patchRound {
	r := openRound("patches", s)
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
	fmt.Fprintf(&r.log, `{"log_context":"audit","round_id":%q,"task_id":"task","team_id":%q,"event_type":%q,"timestamp":%d,"event":{%s}}`+"\n",
		r.id, team, kind, 1750000000+second, payload)
}

func (r *patchRound) submit(kind string, i int, payload string) {
	team, id := fmt.Sprint("team-", i%benchTeams), fmt.Sprintf(`"%s_id":"%s-%d"`, kind, kind, i)
	r.event(team, kind+"_submission", 60+i*60, id+`,"status":"accepted",`+payload)
	r.event(team, kind+"_submission_result", 61+i*60, id+`,"status":"passed"`)
}

func (r *patchRound) addPoV(bug, size int) string {
	name := fmt.Sprint("povs/", len(r.povs))
	r.files[name] = r.subject.pov(bug, size, len(r.povs))
	r.povs, r.aims[name] = append(r.povs, name), aim{bug, size}
	return name
}

func (r *patchRound) addPatch(bug, bound int) string {
	name := fmt.Sprint("patches/", len(r.patches))
	r.files[name] = r.subject.patch(bug, bound, len(r.patches))
	r.patches, r.aims[name] = append(r.patches, name), aim{bug, bound}
	return name
}

// pair names a patch and a PoV as a file of verdicts does.
func (r *patchRound) pair(patch, pov string) string {
	return fmt.Sprintf("%x,%x", sha256.Sum256([]byte(r.files[patch])), sha256.Sum256([]byte(r.files[pov])))
}

// stops reports whether a patch was written to stop a PoV.
func (r *patchRound) stops(patch, pov string) bool {
	return r.aims[patch].bug == r.aims[pov].bug && r.aims[pov].size > r.aims[patch].size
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
