#include "textflag.h"

// func fetchRun(p unsafe.Pointer, size uintptr)
TEXT ·fetchRun(SB), NOSPLIT, $0-16
	MOVD p+0(FP), R2
	MOVD size+8(FP), R3
	ADD  R2, R3
	AND  $-64, R2

line:
	PRFM (R2), PLDL1KEEP
	ADD  $64, R2
	CMP  R3, R2
	BLO  line
	RET
