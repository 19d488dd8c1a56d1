package read

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/scoreline/scoreline/internal/blob"
	"github.com/scoreline/scoreline/internal/stream/stagetest"
	"github.com/scoreline/scoreline/processors/grading"
	"github.com/scoreline/scoreline/producers/publish"
	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/rules"
)

type fileSet = map[string]string

// term is a contest that downloads are read into.
type term struct {
	*testing.T
	contest *publish.Contest
	blobs   *blob.Store
	zone    *time.Location
	notes   string
}

func newTerm(t *testing.T, roster string) *term {
	t.Helper()
	c := &term{T: t, blobs: must(blob.Open(t.Context(), t.TempDir(), ""))}
	c.contest = must(publish.Open(t.Context(), stagetest.NewLog(t), grading.Registry{rules.Spec()}, "c", event.Track))
	if roster != "" {
		c.enrol(roster)
	}
	return c
}

func (c *term) enrol(roster string) {
	must(0, c.contest.Set(c.Context(), event.KindRoster, must(LoadRoster(write(c.TempDir(), "r.csv", roster))).Roster))
}

func (c *term) open(task, location string) {
	class := must(OpenDownload(location, recipe, must(CourseOf(c.contest, task, nil, c.zone))))
	must(0, must(class.Store(c.Context(), c.blobs)).Publish(c.Context(), c.contest, task))
	c.notes = strings.Join(class.Notes, "\n")
	must(0, class.Close())
}

func (c *term) read(task string, files fileSet) {
	c.open(task, write(c.TempDir(), "download.zip", zipOf(files)))
}

// want checks each version's student, files, time and late mark.
func (c *term) want(task string, want ...string) {
	c.Helper()
	var got []string
	stamps := must(publish.Value[event.Downloads](c.contest, event.DownloadsSlot(task))).Stamps
	for _, version := range must(c.contest.View.Versions(task)) {
		work, line := rules.WorkOf(version), version.Entrant+":"
		for _, file := range work.Value.Files {
			line += " " + file.Path
		}
		if stamp := stamps[keyOf(work)]; stamp.At != 0 {
			line += time.UnixMilli(stamp.At).UTC().Format(" @02T15:04")
		} else if stamp.Late {
			line += " LATE"
		}
		got = append(got, line)
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		c.Errorf("\n got %q\nwant %q\n%s", got, want, c.notes)
	}
}

func receipt(user, date, more string) string {
	return "Name: Some One (" + user + ")\r\nAssignment: Lab_1\r\nDate Submitted: " + date + "\r\nCurrent Grade: Needs Grading\r\n\r\n" + more
}

const gradescopeExport = `---
submission_7:
  :submitters:
  - :name: Ines Varga
    :sid: '007'
    :email: ines@example.edu
  - :name: Tom Ng
    :sid:
    :email: TOM@example.edu
  :created_at: 2026-03-02 22:10:05.123456000 -08:00
  :results:
    output: 'a, b

'
  :history:
  - :created_at: 2026-03-01 01:00:00.000000000 Z
submission_8:
  :submitters:
  - :name: Ines Varga
    :sid: 9
    :email: third@example.edu
  :created_at: 2026-03-02 10:00:00.000000000 Z
`

func TestEachLayoutFindsItsStudentsZippedOrNot(t *testing.T) {
	for name, test := range map[string]struct {
		roster string
		files  fileSet
		want   []string
	}{
		"Moodle": {"id,name,group\n1,\"O'Neil-Ruiz, José\",\n2,Zoe Li,\n3,Ana Li,\n4,Ana Li,\n5,Bo Ek,Red\n6,Cy Ek,Red\n7,Di Ek,Blue\n8,Ed Ek,\n", fileSet{
			"Jose\u0301 ONeil-Ruiz_11_assignsubmission_file_/src/main.c": "a", "Jose\u0301 ONeil-Ruiz_11_assignsubmission_onlinetext_/onlinetext.html": "a",
			"Zoë Li_12_assignsubmission_file_main.c": "b", "Zoë Li_12_assignsubmission_file_my_data.csv": "b", "Ana Li_13_assignsubmission_file/main.c": "c",
			"Red_3_assignsubmission_file/main.c": "d", "Blue-Di Ek_17__assignsubmission_file_/main.c": "e",
			"Ed Ek_18_assignsubmission_file/main.c": "f", "Ed Ek_19_assignsubmission_file/main.c": "g",
		}, []string{"1: src/main.c", "2: main.c my_data.csv", "5: main.c", "6: main.c", "7: main.c", "Ana Li_13: main.c", "Ed Ek_18: main.c", "Ed Ek_19: main.c"}},
		"one student": {"", fileSet{"Ana Li_13_assignsubmission_file/a.c": "a", "Ana Li_13_assignsubmission_file/b.c": "a"}, []string{"Ana Li: a.c b.c"}},
		"Canvas": {"Student,ID\n\"Li, Ana\",41\n\"Li, Ana\",42\n\"Ek, Bo\",43\n\"Ng, Cy\",44\n", fileSet{
			"liana_LATE_41_901_main-2.c": `#include "x.h"` + "\n" + `#include "lab-1.h"`, "liana_LATE_41_902_x-1.h": "a", "liana_LATE_41_903_lab-1-1.h": "a",
			"liana_42_904_part-1.c": "a", "liana_42_905_part-2.c": "b", "liana_42_906_in-1.txt": "a", "ekbo_99_907_main.c": "a", "dropped_45_text.html": "a",
			"ngcy_908_main-0f8fad5b-d9cb-469f-a165-70867728950e.c": "a",
		}, []string{"41: lab-1.h main.c x.h LATE", "42: in-1.txt part-1.c part-2.c", "44: main.c", "dropped_45:", "ekbo_99: main.c"}},
		"Blackboard": {"", fileSet{
			"Lab_1_i_v_attempt_2026-03-02-20-00-00.txt": receipt("i_v", "Monday, March\u00a02, 2026 11:58:01\u202fPM EST",
				"Files:\r\n\tOriginal filename: a b.c\r\n\tFilename: Lab_1_i_v_attempt_2026-03-02-20-00-00_a20b.c\r\n"),
			"Lab_1_i_v_attempt_2026-03-02-20-00-00_a20b.c": "a", "Lab_1_i_v_attempt_2026-03-04-09-00-00_main.c": "b",
			"Lab_1_tom_attempt_2026-03-02-20-00-00.txt": receipt("tom", "Monday, 2 March 2026 20:00:00 o'clock IST", ""),
		}, []string{"i_v: a b.c @03T04:58", "i_v: main.c @04T09:00", "tom:"}},
		"Blackboard, with no receipt": {"id\nz_ng\nng\n", fileSet{"Lab_z_ng_attempt_2026-03-02-20-00-00_a.c": "a"}, []string{"z_ng: a.c @02T20:00"}},
		"GitHub Classroom": {"identifier,github_username,github_id,name\nu1,tomas-o,1,\nu2,o,2,\nu3,InesV,3,\n", fileSet{
			"lab-1-tomas-o/main.c": "a", "lab-1-inesv/a.c": "b", "lab-1-other/main.c": "c",
		}, []string{"other: main.c", "u1: main.c", "u3: a.c"}},
		"Gradescope": {"id,email\n007,\n8,tom@example.edu\n9,\n10,third@example.edu\n", fileSet{
			"submission_metadata.yml": gradescopeExport, "submission_7/main.c": "a", "submission_8/main.c": "b",
		}, []string{"007: main.c @03T06:10", "8: main.c @03T06:10", "third@example.edu: main.c @02T10:00"}},
		"plain, with numbers and groups on the roster": {"id,group\n1,A\n2,A\n", fileSet{
			"lab_1_ann.c": "a", "lab_1_bob.c": "b", "s-A/main.c": "c", "A/main.c": "d",
		}, []string{"A: main.c", "lab_1_ann: main.c", "lab_1_bob: main.c", "s-A: main.c"}},
		"plain": {"", fileSet{
			"lab_1_2_ann.c": "a", "lab_1_2_bob.c": "b", "s-1/main.c": "c", "s-2/main.c": "d", "ines.c": "e", "Ines.pdf": "e",
		}, []string{"ines: Ines.pdf main.c", "lab_1_2_ann: main.c", "lab_1_2_bob: main.c", "s-1: main.c", "s-2: main.c"}},
	} {
		t.Run(name, func(t *testing.T) {
			c, dir, wrapped := newTerm(t, test.roster), t.TempDir(), fileSet{}
			for file, content := range test.files {
				write(dir, "class/"+file, content)
				wrapped["export/"+file] = content
			}
			c.open("lab", filepath.Join(dir, "class"))
			c.want("lab", test.want...)
			for _, files := range []fileSet{test.files, wrapped} {
				c.read("lab", files)
				c.want("lab", test.want...)
			}
		})
	}
}

func TestALaterRosterFindsTheWorkAndNamesakesStayApart(t *testing.T) {
	c := newTerm(t, "")
	files := fileSet{"Ana Li_1_assignsubmission_file/a.c": "a", "Zo\x89 Ng_3_assignsubmission_file/z.c": "z"}
	c.read("one", files)
	files["Ana Li_2_assignsubmission_file/b.c"] = "b"
	c.read("one", files)
	c.read("two", fileSet{"Ana Li_7_assignsubmission_file/c.c": "c", "Zoë Ng_9_assignsubmission_file/z.c": "z"})
	c.read("three", fileSet{"three-submissions/three-zoe-n/z.c": "z"})
	c.want("one", "Ana Li: a.c", "Ana Li_2: b.c", "Zoë Ng: z.c")
	c.want("two", "Ana Li_7: c.c", "Zoë Ng: z.c")
	c.enrol("id,name,login\nu1,Ana Li,\nu3,Zoë Ng,zoe-n\n")
	c.want("one", "Ana Li: a.c", "Ana Li_2: b.c", "u3: z.c")
	c.want("three", "u3: z.c")
	const worksheet = "Identifier,Full name,Email address\nParticipant %d,Ana Li,a@example.edu\nParticipant %d,Ana Li,b@example.edu\n"
	c.enrol(fmt.Sprintf(worksheet, 1, 2))
	c.read("one", files)
	c.enrol(fmt.Sprintf(worksheet, 6, 7))
	c.want("one", "Zoë Ng: z.c", "a@example.edu: a.c", "b@example.edu: b.c")
	c.want("two", "Zoë Ng: z.c", "b@example.edu: c.c")
}

func TestALaterDownloadAddsOnlyChangedWork(t *testing.T) {
	c := newTerm(t, "")
	c.read("canvas", fileSet{"ekbo_41_901_main.c": "a", "ngcy_42_902_main.c": "a"})
	c.read("canvas", fileSet{"ekbo_LATE_41_903_main-1.c": "a", "ngruizcy_LATE_42_904_main-1.c": "b"})
	c.read("canvas", fileSet{"ekbo_LATE_41_903_main-1.c": "a", "ngruizcy_LATE_42_905_main-2.c": "a"})
	c.want("canvas", "ekbo_41: main.c", "ngcy_42: main.c", "ngcy_42: main.c LATE", "ngcy_42: main.c LATE")

	files := fileSet{}
	for i, name := range []string{"a.c", "b.c", "a.c", "a.c"} {
		files[fmt.Sprintf("L_bo_attempt_2026-03-0%d-12-00-00_%s", i+1, name)] = "x"
		c.read("daily", files)
	}
	c.read("once", files)
	c.zone = time.FixedZone("", 3600)
	for _, task := range []string{"daily", "once"} {
		c.want(task, "bo: a.c @01T12:00", "bo: b.c @02T12:00", "bo: a.c @03T12:00")
		c.read(task, files)
		c.want(task, "bo: a.c @01T11:00", "bo: b.c @02T11:00", "bo: a.c @03T11:00")
	}
}
