#include "textflag.h"

// func fetch(runs *run, count int)
TEXT ·fetch(SB), NOSPLIT, $0-16
	MOVQ runs+0(FP), SI
	MOVQ count+8(FP), CX

run:
	SUBQ $1, CX
	JLT  done
	MOVQ (SI), AX
	MOVQ 8(SI), DX
	ADDQ $16, SI
	ADDQ AX, DX
	ANDQ $-64, AX

line:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, DX
	JCS        line
	JMP        run

done:
	RET
