package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/scoreline/scoreline/internal/testkit/testenv"
)

const (
	// The first passes both of lmsPolicy's tests, and the second one.
	doubling  = "print(2 * int(input()))\n"
	squaring  = "print(int(input()) ** 2)\n"
	lmsPolicy = `name: double
time_zone: UTC
deadline: {due: 2026-03-15 17:00, penalty: 20}
compile: {source_file: main.py}
run:
  test_cases:
    - {name: two, input: "2", expected_output_file: four.txt}
    - {name: three, input: "3", expected_output_file: six.txt}
`
	moodleWorksheet = "\ufeffIdentifier,\"Full name\",\"Email address\",Status,Grade,\"Maximum Grade\",\"Grade can be changed\",\"Last modified (submission)\"\n" +
		"\"Participant 11\",\"Alex Varga\",a1@example.edu,\"Submitted for grading\",<20.00>,20.00,Yes,\"Sunday, 15 March 2026, 4:10 PM\"\n" +
		"\"Participant 12\",\"Alex Varga\",a2@example.edu,\"Submitted for grading\",<8.00>,20.00,Yes,\"Monday, 16 March 2026, 9:00 AM\"\n" +
		"\"Participant 13\",\"Wen Halloran\",wen@example.edu,\"No submission\",<0.00>,20.00,Yes,-\n"
	canvasGradebook = "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7000),Double (7001),Current Score\n,,,,,,Manual Posting,\n" +
		"    Points Possible,,,,,5.00,10.00,(read only)\n\"Halloran, Wen\",4103,u3,wen,A,4.00,<0.00>,80.00\n" +
		"\"Varga, Alex\",4101,u1,av1,A,5.00,<10.00>,100.00\n\"Varga, Alex\",4102,u2,av2,A,,<4.00>,\n" +
		"\"Student, Test\",4199,,0123456789abcdef0123456789abcdef01234567,A,,,\n"
	blackboardCenter = "\"Last Name\"\t\"First Name\"\t\"Username\"\t\"Student ID\"\t\"Double [Total Pts: 20 Score] |123\"\r\n" +
		"\"Varga\"\t\"Alex\"\t\"av1\"\t\"u1\"\t\"<20.00>\"\r\n\"Varga\"\t\"Alex\"\t\"av2\"\t\"\"\t\"<8.00>\"\r\n\"Halloran\"\t\"Wen\"\t\"wen\"\t\"u3\"\t\"<0.00>\"\r\n"
	classroomGrades = "assignment_name,github_username,roster_identifier,student_repository_name,submission_timestamp,points_awarded,points_available\n" +
		"double,alexv,u1,double-alexv,2026-03-15 16:10:00 UTC,<10.00>,10\ndouble,alex-o,u2,double-alex-o,2026-03-16 09:00:00 UTC,<4.00>,10\n"
	gradescopeGrades = "Name,SID,Email,Total Score,Max Points,Status,Submission Time\n" +
		"Alex Varga,u1,a1@example.edu,<10.00>,10.0,Ungraded,2026-03-15 09:10:00 -0700\n" +
		"Alex Varga,,a2@example.edu,<4.00>,10.0,Ungraded,2026-03-15 10:10:00 -0700\nWen Halloran,u3,wen@example.edu,<0.00>,10.0,Missing,\n"
	gradescopeSubmissions = "submission_1:\n  :submitters:\n  - {':name': Alex Varga, ':sid': u1, ':email': a1@example.edu}\n  :created_at: 2026-03-15 16:10:00.000000000 Z\n" +
		"submission_2:\n  :submitters:\n  - {':name': Alex Varga, ':email': a2@example.edu}\n  :created_at: 2026-03-15 17:10:00.000000000 Z\n"
)

// gradeCell marks a cell of a sheet that is empty when it is exported.
var gradeCell = regexp.MustCompile(`<([\d.]+)>`)

// Each class has two namesakes, of whom the second is half right and late.
func TestFromEachLMSsDownloadToItsFilledInSheet(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "bwrap")
	testenv.Require(t, "python3")
	s, dir := newSite(t), t.TempDir()
	write(t, dir, "expected_outputs/four.txt", "4\n")
	write(t, dir, "expected_outputs/six.txt", "6\n")
	policy := write(t, dir, "policy.yml", lmsPolicy)
	for lms, c := range map[string]struct {
		download map[string]string
		// The sheet is the roster too, unless there is another.
		sheet, roster string
		hasTimes      bool
	}{
		"moodle": {
			download: map[string]string{"Alex Varga_11_assignsubmission_file/main.py": doubling, "Alex Varga_12_assignsubmission_file/main.py": squaring},
			roster:   "First name,Last name,ID number,Email address\nAlex,Varga,u1,a1@example.edu\nAlex,Varga,,a2@example.edu\nWen,Halloran,u3,wen@example.edu\n",
			sheet:    moodleWorksheet, hasTimes: true,
		},
		"canvas": { // which marks work as late, and gives no time
			download: map[string]string{"vargaalex_4101_9001_main-1.py": doubling, "vargaalex_LATE_4102_9002_main.py": squaring},
			sheet:    canvasGradebook,
		},
		"blackboard": {
			download: map[string]string{"Double_av1_attempt_2026-03-15-16-10-00_main.py": doubling, "Double_av2_attempt_2026-03-16-09-00-00_main.py": squaring},
			sheet:    blackboardCenter,
		},
		"classroom": {
			download: map[string]string{"double-alexv/main.py": doubling, "double-alex-o/main.py": squaring},
			roster:   "identifier,github_username,github_id,name\nu1,alexv,501,Alex\nu2,alex-o,502,Alex\n",
			sheet:    classroomGrades, hasTimes: true,
		},
		"gradescope": {
			download: map[string]string{"submission_1/main.py": doubling, "submission_2/main.py": squaring, "submission_metadata.yml": gradescopeSubmissions},
			roster:   "Full Name,Email,SID,Role\nAlex Varga,a1@example.edu,u1,Student\nAlex Varga,a2@example.edu,,Student\nWen Halloran,wen@example.edu,u3,Student\nPat Roe,pat@example.edu,,TA\n",
			sheet:    gradescopeGrades, hasTimes: true,
		},
	} {
		saved := func(grade string) string {
			content := gradeCell.ReplaceAllString(c.sheet, grade)
			if lms != "blackboard" {
				return content
			}
			content, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
			check(t, err)
			return content
		}
		class := filepath.Join(dir, lms)
		for name, content := range c.download {
			write(t, class, name, content)
		}
		sheet := write(t, dir, lms+"-sheet", saved(""))
		roster := sheet
		if c.roster != "" {
			roster = write(t, dir, lms+"-roster", c.roster)
		}
		args := []string{"score", "lab", policy, class, "--contest", lms, "--roster", roster}
		if c.hasTimes {
			args = append(args, "--times", sheet)
		}
		said := s.run(args...).stderr
		filled := s.run("gradebook", lms, "--into", sheet)
		wantEqual(t, lms+"\n"+said+filled.stderr, filled.stdout, saved("$1"))
	}

	// With no roster, what the download says of a student finds the row.
	for _, lms := range []string{"moodle", "canvas"} {
		sheet := filepath.Join(dir, lms+"-sheet")
		args := []string{"score", "lab", policy, filepath.Join(dir, lms), "--contest", "bare-" + lms}
		want := []string{"av1,A,5.00,10.00,", "av2,A,,4.00,", "wen,A,4.00,,"}
		if lms == "moodle" {
			args, want = append(args, "--times", sheet), []string{`",20.00,20.00,Yes,"Sunday`, `",8.00,20.00,Yes,"Monday`}
		}
		s.run(args...)
		wantText(t, s.run("gradebook", "bare-"+lms, "--into", sheet).stdout, want...)
	}

	// Overrides bear on the sheet, and a second lab makes a term.
	sheet := filepath.Join(dir, "canvas-sheet")
	s.run("override", "canvas", "ignore", "--entrant", "av1", "--reason", "left the course")
	filled := s.run("gradebook", "canvas", "--into", sheet)
	wantText(t, filled.stdout, "u1,av1,A,5.00,,100.00", "u2,av2,A,,4.00,")
	wantText(t, filled.stderr, "not clearly a student with a grade")
	s.run("score", "lab", write(t, dir, "next.yml", "name: next"+lmsPolicy[len("name: double"):]), "--contest", "canvas")
	wantText(t, s.exits(2, "gradebook", "canvas", "--into", sheet).stderr, "--task")
	wantText(t, s.run("gradebook", "canvas", "--into", sheet, "--task", "double").stdout, "u1,av1,A,5.00,,100.00", "u2,av2,A,,4.00,")
	wantText(t, s.run("gradebook", "canvas", "--into", sheet, "--column", "quiz").stdout, "u2,av2,A,1.00,,")
}
