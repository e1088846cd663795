#include "textflag.h"

// func fetch(runs *run, count int)
TEXT ·fetch(SB), NOSPLIT, $0-16
	MOVQ runs+0(FP), SI
	MOVQ count+8(FP), CX

run:
	SUBQ $1, CX
	JLT  done
	MOVQ (SI), AX
	ADDQ $8, SI

line:
	PREFETCHT0 (AX)
	ADDQ       $63, AX // one line on, and one fewer to go
	TESTQ      $63, AX
	JNE        line
	JMP        run

done:
	RET
