//go:build !purego

#include "textflag.h"

// The factors are not zero, since a core may run faster on values that switch no gates.
DATA factors<>+0(SB)/4, $0.7853981
DATA factors<>+4(SB)/4, $-0.3183099
GLOBL factors<>(SB), RODATA|NOPTR, $8

#define THREE(x, y, a, b, c) VFMADD213PS y, x, a; VFMADD213PS y, x, b; VFMADD213PS y, x, c

#define SPIN(x, y, a, b, c, d, e, f, g, h, i, j, k, l) \
	MOVQ turns+0(FP), CX;            \
	VZEROALL;                        \
	VBROADCASTSS factors<>+0(SB), x; \
	VBROADCASTSS factors<>+4(SB), y; \
turn:                                \
	THREE(x, y, a, b, c);            \
	THREE(x, y, d, e, f);            \
	THREE(x, y, g, h, i);            \
	THREE(x, y, j, k, l);            \
	DECQ CX;                         \
	JNZ  turn;                       \
	VZEROUPPER

TEXT ·spin256(SB), NOSPLIT, $0-8
	SPIN(Y12, Y13, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10, Y11)
	RET

TEXT ·spin512(SB), NOSPLIT, $0-8
	SPIN(Z12, Z13, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z8, Z9, Z10, Z11)
	RET
