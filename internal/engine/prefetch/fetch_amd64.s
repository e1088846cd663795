#include "textflag.h"

// func fetchRun(p unsafe.Pointer, size uintptr)
TEXT ·fetchRun(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	MOVQ size+8(FP), DX
	ADDQ AX, DX
	ANDQ $-64, AX

line:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, DX
	JCS        line
	RET
