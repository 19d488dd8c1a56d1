package memcheck

import (
	"context"
	"debug/elf"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/scoreline/scoreline/internal/sandbox"
)

// A sandbox costs more than most checked runs. So a program that cannot leave anything
// behind is built for ASan and MSan in one sandbox, and each test runs both, in turn, in another.

// traceless matches the functions of libc that touch only the process's own memory and standard streams.
var traceless = regexp.MustCompile(`^(__(libc_start_main|cxa_\w+|stack_chk_fail|assert_fail|errno_location|ctype_\w+_loc|gmon_start__)|_ITM_\w+` +
	`|(__isoc\d+_)?(v?[fs]?scanf|strto[a-z]+)|(__)?v?(f|s|sn)?printf(_chk)?|(__)?(mem(cpy|move|set|cmp|chr)|str[a-z]+|fgets|fread)(_chk)?|strtok_r` +
	`|std(in|out|err)|f?(getc|putc|puts)|(get|put)char|ungetc|getline|fwrite|fflush|feof|ferror|clearerr|perror|setv?buf|read|write` +
	`|(m|c|re)alloc|free|exit|atexit|abort|qsort|bsearch|time|clock|s?rand(om)?|l{0,2}abs|ato(i|l|ll|f)|is[a-z]+|to(upper|lower)|` + mathematics + `)$`)

// leavesNothing says that a second run of the program would find the sandbox as new.
func leavesNothing(program string) bool {
	symbols, _ := imports(program) // none, in a static program or on an error
	return len(symbols) > 0 && !slices.ContainsFunc(symbols, func(s elf.ImportedSymbol) bool { return !traceless.MatchString(s.Name) })
}

// addresses gives ASan's findings, and fills in c.twin if MSan could run with it.
func (c check) addresses(ctx context.Context) ([]Finding, error) {
	if c.subject.suitsMSan() && leavesNothing(c.subject.Plain) {
		both := c
		both.partner, _ = c.machine().proved(ctx, msan, msanCompiler) // MSan's own turn reports a failure
		findings, err := both.with(ctx, asan, session.examine)
		if both.partner == nil || !errors.Is(err, errInconclusive) {
			return findings, err
		}
		// The doubt may be the twin's doing.
	}
	return c.with(ctx, asan, session.examine)
}

// pairedWith makes ASan's kit build and run MSan's programs too.
func (k *kit) pairedWith(partner *kit) *kit {
	pair := *k
	pair.paired, pair.driver, pair.version = true, kitDir+"/pair.sh", k.version+"; "+partner.version
	pair.flags = slices.Concat([]string{"--first=" + k.driver}, k.flags, []string{"--twin"}, partner.buildFlags(false))
	pair.files = maps.Clone(k.files)
	maps.Copy(pair.files, partner.files)
	return &pair
}

// twinLogs is the folder after that of the only process.
const twinLogs = "1"

func twinEnv() []string {
	logs := logsDir + "/" + twinLogs
	return []string{"SCORELINE_TWIN=" + logs + "/" + journalLog, msanOptions(logs)}
}

func (s session) readTwin(programs Programs, exit sandbox.Exit) {
	if t, err := readTrace(msan, filepath.Join(s.scratch, twinLogs)); err == nil && exit.Exceeded == "" {
		*s.twin = observation{programs: programs, traces: []trace{t}}
	}
}
