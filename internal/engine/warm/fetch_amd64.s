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

// func fetchEach(lines *unsafe.Pointer, count int)
TEXT ·fetchEach(SB), NOSPLIT, $0-16
	MOVQ lines+0(FP), SI
	MOVQ count+8(FP), CX

line:
	SUBQ       $1, CX
	JLT        done
	MOVQ       (SI), AX
	ADDQ       $8, SI
	PREFETCHT0 (AX)
	JMP        line

done:
	RET
