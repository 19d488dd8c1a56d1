package judge

import (
	"strings"
	"testing"

	"github.com/scoreline/scoreline/tracks/lab/event"
	"github.com/scoreline/scoreline/tracks/lab/read/labpolicy"
)

// validated runs a shell script as the student's program, with 7 as the input and 49 as the answer.
func validated(script string, validator files) event.TestJob {
	job := prints(inMain(`execlp("sh", "sh", "-c", argv[1], NULL);`), withHeaders(), "7\n", "49\n")
	job.Case.JudgeExit, job.Case.Processes[0].Args = true, []string{script}
	job.Case.Processes[0].Match = event.Match{Style: event.ICPC, Flags: []string{"0.5"},
		Validator: &event.Validator{Source: validator.pack(), Languages: labpolicy.Languages(), Seconds: 10}}
	return job
}

func TestACustomValidatorDecides(t *testing.T) {
	needs(t, "gcc", "python3")
	validator := files{"v.py": `import sys
_, given, answer, feedback, worth = sys.argv
assert open(given).read() == "7\n"
open(feedback + "judgemessage.txt", "w").write("secret")
if abs(int(input())) != int(open(answer).read()):
    open(feedback + "teammessage.txt", "w").write("not the\nsquare\n")
    sys.exit(43)
open(feedback + "score.txt", "w").write(worth)
sys.exit(42)`}
	job := validated("read x; echo -$((x * x))", validator)
	job.Case.Processes[0].Match.Validator.Scores = true
	if score := wantTest(t, job, event.Pass, "").Score; score == nil || *score != 0.5 {
		t.Errorf("score %v", score)
	}
	outcome := wantTest(t, validated("echo 1", validator), event.WrongOutput, "not the square")
	if read(outcome.Runs[0].JudgeMessage) != "secret" || strings.Contains(outcome.Reason, "secret") {
		t.Errorf("%+v", outcome)
	}
	wantTest(t, validated("exit 3", validator), event.NonzeroExit, "3")
	job.Case.Processes[0].Match.Flags = []string{"NaN"}
	wantOurFault(t, event.JobTest, job, "score.txt")
}

func TestAValidatorMayBringItsOwnScripts(t *testing.T) {
	needs(t, "gcc")
	wantTest(t, validated("", files{
		"build": "#!/bin/sh\r\ngcc v.c -o v\r\n", "run": "#!/bin/sh\nexec \"$(dirname \"$0\")/v\"\n", "v.c": "int main(void) { return 42; }",
	}), event.Pass, "")
}

func TestABrokenValidatorIsNoGrade(t *testing.T) {
	needs(t, "gcc")
	for cause, validator := range map[string]files{
		"exit status 0":  {"v.c": "int main(void) { return 0; }"},
		"does not build": {"v.c": "int main("},
		"build script":   {"build": "#!/bin/sh\nexit 1"},
		"no run script":  {"notes.txt": ""},
	} {
		wantOurFault(t, event.JobTest, validated("echo 49", validator), cause)
	}
}

func TestInInteractionWhoeverFailsFirstDecides(t *testing.T) {
	needs(t, "gcc")
	validator := files{"run": "#!/bin/sh\ncat \"$1\"; read got; echo thanks; [ \"$got\" = \"$(cat \"$2\")\" ] && exit 42; exit 43\n"}
	for script, verdict := range map[string]string{
		"read x; echo $((x * x))":                event.Pass,
		"echo 49; cat >/dev/null; echo":          event.Pass,
		"echo 1; cat >/dev/null; exit 1":         event.WrongOutput,
		"while :; do echo 1; done":               event.WrongOutput,
		"exit 0":                                 event.WrongOutput,
		"exit 1":                                 event.NonzeroExit,
		"read x; read y":                         event.Timeout,
		"echo 49; cat >/dev/null; kill -SEGV $$": event.Crash,
	} {
		job := validated(script, validator)
		job.Case.Processes[0].Match.Validator.Interactive = true
		if verdict == event.Timeout {
			job.Case.Limits.WallSeconds = 0.3
		}
		t.Run(script, func(t *testing.T) { wantTest(t, job, verdict, "") })
	}
}

func TestAValidatorMayScoreEitherWayOrNotAtAll(t *testing.T) {
	needs(t, "gcc")
	scoring := func(script string) event.TestJob {
		job := validated("", files{"run": "#!/bin/sh\ncd \"$3\"\n" + script + "\nexit 42\n"})
		job.Case.Processes[0].Match.Validator.MayScore = true
		return job
	}
	if o := wantTest(t, scoring(""), event.Pass, ""); o.Score != nil || o.Multiplier != nil {
		t.Errorf("%+v", o)
	}
	if o := wantTest(t, scoring("echo .25 >score_multiplier.txt"), event.Pass, ""); o.Multiplier == nil || *o.Multiplier != 0.25 {
		t.Errorf("%+v", o)
	}
	wantOurFault(t, event.JobTest, scoring("echo 2 >score_multiplier.txt"), "score_multiplier.txt")
	wantOurFault(t, event.JobTest, scoring("echo 1 | tee score.txt score_multiplier.txt"), "both")
}

func TestEachPassStartsAfreshAndOnlyTheValidatorRemembers(t *testing.T) {
	needs(t, "gcc")
	// It wants the square of 7, then of 8, then of 9.
	const validator = `#!/bin/sh
n=$(cat "$1"); [ "$4" = talk ] && echo $n
read got; [ "$got" = $((n * n)) ] && [ ! -e "$3/nextpass.in" ] || exit 43
echo $n >>"$3/judgemessage.txt"
[ $n = 9 ] || echo $((n + 1)) >"$3/nextpass.in"
exit 42
`
	for _, mode := range []string{"file", "talk"} {
		job := func(script string, passes int) event.TestJob {
			job := validated(script, files{"run": validator})
			match := &job.Case.Processes[0].Match
			match.Flags, match.Validator.Interactive, match.Validator.Passes = []string{mode}, mode == "talk", passes
			return job
		}
		const square = "[ -e note ] && exit 1; touch note; read x; echo $((x * x))"
		if said := read(wantTest(t, job(square, 3), event.Pass, "").Runs[0].JudgeMessage); said != "7\n8\n9\n" {
			t.Errorf("%s: the validator said %q", mode, said)
		}
		wantTest(t, job("read x; echo 49", 3), event.WrongOutput, "pass 2")
		wantTest(t, job("read x; echo $((x * x)); [ $x = 7 ] || kill -SEGV $$", 3), event.Crash, "pass 2")
		wantOurFault(t, event.JobTest, job(square, 2), "validation_passes")
	}
}
