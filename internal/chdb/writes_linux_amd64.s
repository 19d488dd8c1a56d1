#include "textflag.h"

#define SYS_write      1
#define SYS_exit_group 231

#define EIO    5
#define EFBIG  27
#define ENOSPC 28
#define EROFS  30
#define EDQUOT 122

#define WORDS 73

DATA words<>+0(SB)/WORDS, $"it cannot write to its folder: no space left on device, or a faulty disk\n"
GLOBL words<>(SB), RODATA, $WORDS

// checkedWrite is in assembly because the engine calls it on threads, and in
// signal handlers, where no Go code can run. The system call takes its
// arguments where C has put them.
TEXT checkedWrite<>(SB), NOSPLIT|NOFRAME, $0
	MOVL  $SYS_write, AX
	SYSCALL
	TESTQ AX, AX
	JMI   failed
	RET

failed:
	CMPQ AX, $-ENOSPC
	JEQ  refused
	CMPQ AX, $-EDQUOT
	JEQ  refused
	CMPQ AX, $-EFBIG
	JEQ  refused
	CMPQ AX, $-EIO
	JEQ  refused
	CMPQ AX, $-EROFS
	JEQ  refused

	// Nothing was written, so libc can try again, and set errno.
	MOVQ ·libcWrite(SB), AX
	JMP  AX

refused:
	MOVL $2, DI
	LEAQ words<>(SB), SI
	MOVL $WORDS, DX
	MOVL $SYS_write, AX
	SYSCALL
	MOVL $1, DI
	MOVL $SYS_exit_group, AX
	SYSCALL
	RET

// func checkedWriteAddress() uintptr
TEXT ·checkedWriteAddress(SB), NOSPLIT, $0-8
	LEAQ checkedWrite<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
