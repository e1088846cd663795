#include "textflag.h"

// func fetch(runs *run, count int)
TEXT ·fetch(SB), NOSPLIT, $0-16
	MOVD runs+0(FP), R0
	MOVD count+8(FP), R1

run:
	CBZ    R1, done
	SUB    $1, R1
	MOVD.P 8(R0), R2

line:
	PRFM (R2), PLDL1KEEP
	ADD  $63, R2         // one line on, and one fewer to go
	TST  $63, R2
	BNE  line
	B    run

done:
	RET
