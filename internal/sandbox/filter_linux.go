package sandbox

import (
	"encoding/binary"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/elastic/go-seccomp-bpf/arch"
	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Places in the kernel's seccomp_data. The arguments that are looked at have 32 bits, which come first on our architectures.
const (
	numberOffset   = 0
	archOffset     = 4
	argumentOffset = 16
)

const (
	allowed = unix.SECCOMP_RET_ALLOW
	refused = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	// unknown makes a C library fall back on an older call.
	unknown = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
)

// callTables are the native calls, and those of the 32-bit programs that the same kernel runs.
var callTables = map[string][]*arch.Info{"amd64": {arch.X86_64, arch.I386}, "arm64": {arch.AARCH64, arch.ARM}}

var (
	filterInMemory = sync.OnceValues(func() ([]byte, error) { return assembleFilter() })
	// fallocate takes a disk's space faster than any watch. posix_fallocate writes instead, as on a file system that lacks it.
	filterOnDisk = sync.OnceValues(func() ([]byte, error) {
		return assembleFilter(specs.LinuxSyscall{Names: []string{"fallocate"}, Action: specs.ActErrno, ErrnoRet: new(uint(unix.EOPNOTSUPP))})
	})
)

// callFilter returns the program for bubblewrap's --seccomp.
func callFilter(writesToDisk bool) ([]byte, error) {
	if writesToDisk {
		return filterOnDisk()
	}
	return filterInMemory()
}

// assembleFilter allows what Docker does by default, and fixed addresses. Later rules win.
// The assembler that comes with the tables is not used, as it covers only the native architecture.
func assembleFilter(more ...specs.LinuxSyscall) ([]byte, error) {
	const addrNoRandomize = 0x40000
	profile, err := seccomp.GetDefaultProfile(&specs.Spec{Process: &specs.Process{Capabilities: &specs.LinuxCapabilities{}}})
	if err != nil {
		return nil, err
	}
	rules := slices.Concat(profile.Syscalls, more, []specs.LinuxSyscall{{
		Names: []string{"personality"}, Action: specs.ActAllow, Args: []specs.LinuxSeccompArg{{Value: addrNoRandomize, Op: specs.OpEqualTo}},
	}})
	if callTables[runtime.GOARCH] == nil {
		return nil, fmt.Errorf("no table of system calls for %s", runtime.GOARCH)
	}
	var program []bpf.Instruction
	for _, table := range callTables[runtime.GOARCH] {
		part, err := filterCalls(table, rules)
		if err != nil {
			return nil, err
		}
		program = append(program,
			bpf.LoadAbsolute{Off: archOffset, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(table.ID), SkipTrue: 1},
			bpf.Jump{Skip: uint32(len(part))},
		)
		program = append(program, part...)
	}
	raw, err := bpf.Assemble(append(program, bpf.RetConstant{Val: unknown}))
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.NativeEndian, raw)
}

// filterCalls answers every call of one architecture.
func filterCalls(table *arch.Info, rules []specs.LinuxSyscall) (program []bpf.Instruction, err error) {
	answers := map[int]uint32{}
	for number := range table.SyscallNumbers {
		answers[number+1] = unknown // where a gap starts, unless the next loop fills it
	}
	for number := range table.SyscallNumbers {
		answers[number] = refused
	}
	for _, rule := range rules {
		for _, name := range rule.Names {
			number, known := table.SyscallNames[name]
			if known && len(rule.Args) == 0 {
				answers[number] = answerOf(rule)
			} else if known {
				test, err := testArgument(number, rule)
				if err != nil {
					return nil, err
				}
				program = append(program, test...)
			}
		}
	}
	// Each run of numbers with one answer takes one test, which keeps the filter quick to load.
	program = append(program, bpf.LoadAbsolute{Off: numberOffset, Size: 4})
	answer := unknown
	for _, number := range slices.Sorted(maps.Keys(answers)) {
		if answers[number] != answer {
			program = append(program, bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: uint32(number), SkipTrue: 1}, bpf.RetConstant{Val: answer})
			answer = answers[number]
		}
	}
	return append(program, bpf.RetConstant{Val: unknown}), nil
}

func answerOf(rule specs.LinuxSyscall) uint32 {
	switch {
	case rule.Action == specs.ActAllow:
		return allowed
	case rule.ErrnoRet != nil:
		return unix.SECCOMP_RET_ERRNO | uint32(*rule.ErrnoRet)
	}
	return refused
}

// testArgument answers a call whose argument fits the rule, and goes on otherwise.
func testArgument(number int, rule specs.LinuxSyscall) ([]bpf.Instruction, error) {
	arg := rule.Args[0]
	mask, value, condition := ^uint32(0), uint32(arg.Value), bpf.JumpEqual
	switch {
	case len(rule.Args) > 1:
		return nil, fmt.Errorf("the rule for %v tests several arguments", rule.Names)
	case arg.Op == specs.OpMaskedEqual:
		mask, value = value, uint32(arg.ValueTwo)
	case arg.Op == specs.OpLessThan:
		condition = bpf.JumpLessThan
	case arg.Op != specs.OpEqualTo:
		return nil, fmt.Errorf("the rule for %v has the unknown test %s", rule.Names, arg.Op)
	}
	return []bpf.Instruction{
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(number), SkipFalse: 4},
		bpf.LoadAbsolute{Off: argumentOffset + 8*uint32(arg.Index), Size: 4},
		bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: mask},
		bpf.JumpIf{Cond: condition, Val: value, SkipFalse: 1},
		bpf.RetConstant{Val: answerOf(rule)},
	}, nil
}
