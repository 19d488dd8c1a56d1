package memcheck

import (
	"errors"
	"testing"
	"unicode/utf8"
)

const (
	journalSeed = "start /work/a.out\nending\ndescriptor /tmp/out.txt\n#0 0x55d1 (/work/a.out+0x11c9)\nreachable 24\nthread\nend\n"

	valgrindSeed = `<valgrindoutput><status><state>RUNNING</state></status>
<error><kind>InvalidWrite</kind><what>Invalid write of size 4</what>
<stack><frame><obj>/work/a.out</obj><fn>main</fn><dir>/work</dir><file>a.c</file><line>6</line></frame></stack></error>
<error><kind>Leak_DefinitelyLost</kind><xwhat><leakedbytes>40</leakedbytes></xwhat>
<stack><frame><obj>/usr/lib/libc.so.6</obj><fn>malloc</fn></frame></stack></error></valgrindoutput>`

	overflowSeed = "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6020\nWRITE of size 4 at 0x6020 thread T0\n" +
		"    #0 0x55d1  (/work/a.out+0x11c9)\n\nallocated by thread T0 here:\n    #0 0x7f10  (/usr/lib/libasan.so.8+0xb89cf)\n"

	leakSeed = "==7==ERROR: LeakSanitizer: detected memory leaks\n\nDirect leak of 40 byte(s) in 1 object(s) allocated from:\n    #0 0x55d1  (/work/a.out+0x11c9)\n"
)

func FuzzLogs(f *testing.F) {
	for _, log := range []string{valgrindSeed, overflowSeed, leakSeed, "==7==WARNING: MemorySanitizer: use-of-uninitialized-value\n"} {
		f.Add(journalSeed, log)
	}
	f.Fuzz(func(t *testing.T, journal, log string) {
		for _, checker := range []tool{valgrind, asan, msan} {
			found, err := parseProcess(checker, journal, log)
			if err != nil && !errors.Is(err, errInconclusive) {
				t.Errorf("%s: a log caused a fault of ours: %v", checker, err)
			}
			for _, d := range found.defects {
				if d.kind == "" || utf8.ValidString(log) && !utf8.ValidString(d.message) {
					t.Errorf("%s: a defect of kind %q says %q", checker, d.kind, d.message)
				}
			}
			killed, _ := parseProcess(checker, journal+"x", log)
			for _, d := range killed.defects {
				if !d.isError() {
					t.Errorf("%s: a process that never reached its end is blamed for %s", checker, d.kind)
				}
			}
		}
	})
}
