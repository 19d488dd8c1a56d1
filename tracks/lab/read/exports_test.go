package read

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scoreline/scoreline/tracks/lab/event"
)

const (
	participants = "First name,Last name,ID number,Email address,Groups\nInes,Varga,u101,ines@example.edu,A\nWen,Halloran,,wen@example.edu,\n"
	worksheet    = "Identifier,Full name,Email address,Status,Grade,Last modified (submission)\n" +
		`Participant 11,Ines Varga,ines@example.edu,"Submitted for grading - Extension granted until: Friday, 20 March 2026, 5:00 PM - Graded",,"Sunday, 15 March 2026, 4:10 PM"` +
		"\nParticipant 13,Wen Halloran,wen@example.edu,No submission,,-\n"
	canvasGrades = "Student,ID,SIS User ID,SIS Login ID,Section,Double (7001)\n,,,,,Manual Posting\n    Points Possible,,,,,10.00\n" +
		"\"Varga, Ines\",4101,u101,ivarga,CS1,\n\"Student, Test\",4199,,0123456789abcdef0123456789abcdef01234567,CS1,\n"
)

func idsOf(roster event.Roster) string {
	return strings.Join(slices.Sorted(maps.Keys(roster.Students)), " ")
}

func TestEachExportGivesItsStudentsAndNobodyElse(t *testing.T) {
	for content, want := range map[string]string{
		participants: "u101 wen@example.edu",
		worksheet:    "ines@example.edu wen@example.edu",
		canvasGrades: "4101",
		"Identifier,Status,Grade\nParticipant 11,Submitted,\n":                                               "Participant 11",
		"LastName,FirstName,ID,SIS Login ID,Section\nPoints Possible,,,,\nVarga,Ines,4101,ivarga,A\n":        "4101",
		"Student Name,Student ID,Student SIS ID,Email,Section Name\nInes Varga,4101,u101,i@example.edu,A\n":  "4101",
		"Name,Login ID,SIS ID,Section,Role\nInes Varga,ivarga,u101,A,Student\nPat Roe,proe,t1,A,Teacher\n":   "u101",
		"Last Name\tFirst Name\tUsername\tStudent ID\nV\tI\tiv\tu101\nH\tW\twh\t\nR\tP\tpr_previewuser\t\n":  "u101 wh",
		"identifier,github_username,github_id,name\nu101,alexv,1,Alex\nu102,alexo,2,Alex\nu103,,,\n,x,4,\n":  "u101 u102 u103 x",
		"identifier,github_username,github_id,name\nAlex,alexv,1,\nAlex,alexo,2,\n":                          "alexo alexv",
		"Full Name,Email,SID,Role\nI V,i@example.edu,u101,Student\nW H,w@example.edu,,Student\nP,p@x,9,TA\n": "u101 w@example.edu",
		"name,email address\nAlex,a@example.edu\nAlex,b@example.edu\nWen,w@example.edu\n":                    "Wen a@example.edu b@example.edu",
		"Name,Email,Role\nInes,i@example.edu,Student\nWen,w@example.edu,Student\n":                           "i@example.edu w@example.edu",
		"id,email,role\n1,a@example.edu,TA\n":                                                                "1",
	} {
		if roster, err := LoadRoster(write(t.TempDir(), "r.csv", content)); err != nil || idsOf(roster.Roster) != want {
			t.Errorf("%q gives %q, %v; want %q", content, idsOf(roster.Roster), err, want)
		}
	}
}

func TestAStudentKeepsAnIDFromOneExportToTheNext(t *testing.T) {
	var roster event.Roster
	for _, content := range []string{participants, worksheet, canvasGrades} {
		roster = must(LoadRoster(write(t.TempDir(), "r.csv", content))).After(roster)
	}
	want := map[string]event.Student{"u101": {
		Name: "Ines Varga", SortableName: "Varga, Ines", Email: "ines@example.edu", SISID: "u101", Login: "ivarga", LMSID: "4101", Participant: "11", Groups: []string{"A"},
	}}
	if !reflect.DeepEqual(roster.Students, want) {
		t.Errorf("got %+v", roster.Students)
	}
	namesake := "First name,Last name,Email address\nInes,Varga,other@example.edu\n"
	if got := idsOf(must(LoadRoster(write(t.TempDir(), "r.csv", namesake))).After(roster)); got != "other@example.edu" {
		t.Errorf("a namesake is %s", got)
	}
}

func TestTimesAsAnLMSExportsThem(t *testing.T) {
	roster := must(LoadRoster(write(t.TempDir(), "r.csv", participants))).Roster
	for content, want := range map[string]string{
		worksheet: "u101 03-15 16:10, u101 until 03-20 17:00",
		"Name,SID,Email,Submission Time\nI,,ines@example.edu,2026-03-15 09:10:00 -0700\nP,9,p@example.edu,\n":                     "u101 03-15 16:10",
		"SID,Email,Lab 10 - Submission Time,Lab 1 - Submission Time\nu101,,2026-05-01 10:00:00 +0000,2026-03-15 16:10:00 +0000\n": "u101 03-15 16:10",
		"github_username,roster_identifier,submission_timestamp\ninesv,u101,2026-03-15 16:10:00 UTC\n":                            "u101 03-15 16:10",
		"student,time,Extended until\na,04/03/2026 16:10,03/20/2026\nb,16/03/2026 13:00,04/03/2026\n":                             "a 03-04 16:10, a until 03-20 23:59, b 03-16 13:00, b until 04-03 23:59",
		"student,time,Room\na,2026-03-04 16:10,B\n":                                                                               `columns that are not used: "Room"`,
		"student,time,Extension (days)\na,2026-03-04 16:10,2\n":                                                                   `t.csv:2: the column "Extension (days)" seems to hold extensions`,
		"student,time\na,04/03/2026\n":                             "no date in its column has a day past the 12th",
		"student,time\na,16/03/2026\nb,03/16/2026\nc,04/03/2026\n": `both the day first ("16/03/2026") and the month first ("03/16/2026")`,
		"SID,Email,Quiz - Submission Time,Exam - Submission Time\nu101,,2026-05-01 10:00:00 +0000,2026-03-15 16:10:00 +0000\n": `has the times of "Quiz", "Exam"`,
	} {
		times, err := LoadTimes(write(t.TempDir(), "t.csv", content), "lab1", time.UTC)
		times = times.For(roster.Students)
		var got []string
		show := func(who string, at int64) { got = append(got, who+time.UnixMilli(at).UTC().Format(" 01-02 15:04")) }
		for id, at := range times.HandedIn {
			show(id, at[0])
		}
		for id, at := range times.Extensions {
			show(id+" until", at)
		}
		slices.Sort(got)
		if said := fmt.Sprint(strings.Join(got, ", "), times.Notes, err); !strings.Contains(said, want) {
			t.Errorf("%q gives %s; want %s", content, said, want)
		}
	}
}
