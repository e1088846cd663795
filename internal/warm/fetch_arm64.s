#include "textflag.h"

// func fetch(runs *run, count int)
TEXT ·fetch(SB), NOSPLIT, $0-16
	MOVD runs+0(FP), R0
	MOVD count+8(FP), R1

run:
	CBZ   R1, done
	SUB   $1, R1
	LDP.P 16(R0), (R2, R3)
	ADD   R2, R3
	AND   $-64, R2

line:
	PRFM (R2), PLDL1KEEP
	ADD  $64, R2
	CMP  R3, R2
	BLO  line
	B    run

done:
	RET
