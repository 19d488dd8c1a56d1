package memcheck

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
)

// errOnlyPassed means that an uninitialised value was passed to or from a function, and not seen to be used.
var errOnlyPassed = errors.New("an uninitialised value is passed on")

const mathematics = `(sqrt|cbrt|pow|exp|log|log2|log10|a?sin|a?cos|a?tan|atan2|hypot|floor|ceil|l?round|trunc|fabs|fmod|fmin|fmax)[fl]?`

// harmless matches the functions of libc that MSan does not intercept, and that
// write nothing which a program then reads. The first two lines have those that MSan's own runtime calls.
var harmless = regexp.MustCompile(`^(_.*|dl.*|pthread_.*|sched_yield|sigaction|sigaltstack|getrlimit|setrlimit|getauxval|getpagesize|confstr|sysconf|syscall` +
	`|environ|isatty|abort|exit|getuid|mkdir|syslog|signgam|tzname|program_invocation_short_name` +
	`|std(in|out|err)|parse_printf_format|unsetenv|f?getc|getchar|ungetc|f?putc|putchar|perror|feof|ferror|clearerr|fseek|ftell|rewind|fileno|remove` +
	`|open|close|lseek|unlink|dup2?|getp?pid|u?sleep|clock|s?rand(om)?|l{0,2}abs|ato(i|l|ll|f)|is[a-z]+|to(upper|lower)` +
	`|` + mathematics + `)$`)

// uninitialised looks for uninitialised reads with MSan. The first build is quick and
// suspects too much; only a program that it suspects is built again, to be sure.
func (s session) uninitialised(ctx context.Context) ([]Finding, error) {
	seen, err := *s.twin, error(nil)
	if seen.traces == nil {
		seen, err = s.observe(ctx, false)
	}
	if err != nil || !seen.has(defect.isError) {
		return nil, err
	}
	for _, t := range seen.traces {
		if len(t.defects) > 0 {
			if err := trustImports(seen.programs.Dir, t.program); err != nil {
				return nil, err
			}
		}
	}
	if seen, err = s.observe(ctx, true); err != nil {
		return nil, err
	}
	if !seen.has(defect.isError) {
		return nil, errOnlyPassed
	}
	return s.findings(ctx, seen)
}

// trustImports refuses a program that calls a function, such as mq_receive, which
// may fill memory without MSan knowing.
func trustImports(dir, program string) error {
	name, err := locate(dir, program)
	if err != nil {
		return err
	}
	symbols, err := imports(filepath.Join(dir, name))
	for _, symbol := range symbols {
		if !harmless.MatchString(symbol.Name) || unseenWriter.MatchString(symbol.Name) {
			return fmt.Errorf("%w: %s suspects an uninitialised read, but cannot see what %s writes", errInconclusive, msan, symbol.Name)
		}
	}
	return err
}

func imports(program string) ([]elf.ImportedSymbol, error) {
	file, err := elf.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ImportedSymbols()
}

// unseenWriter matches the names under which newer versions of glibc hide scanf and strtol.
var unseenWriter = regexp.MustCompile(`^__isoc\d+_|^__\w+_chk$`)
