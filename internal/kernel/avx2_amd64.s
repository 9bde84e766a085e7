//go:build !purego

// The kernels for AVX2. This file says what is particular to the width; each
// loop is in a header that both widths include.

#include "go_asm.h"
#include "textflag.h"
#include "blocks_amd64.h"

#define LANES 4
#define BYTES 32

#define V0  Y0
#define V1  Y1
#define V2  Y2
#define V3  Y3
#define V4  Y4
#define V5  Y5
#define V6  Y6
#define V7  Y7
#define V8  Y8
#define V9  Y9
#define V10 Y10
#define V11 Y11

// Eight lanes of ones, then eight of zeros: a mask is a window on them.
DATA masks<>+0(SB)/8, $-1
DATA masks<>+8(SB)/8, $-1
DATA masks<>+16(SB)/8, $-1
DATA masks<>+24(SB)/8, $-1
DATA masks<>+32(SB)/8, $-1
DATA masks<>+40(SB)/8, $-1
DATA masks<>+48(SB)/8, $-1
DATA masks<>+56(SB)/8, $-1
GLOBL masks<>(SB), RODATA|NOPTR, $128

// SET_MASK selects the first n < 8 lanes of Y15 followed by Y14. It spoils AX.
#define SET_MASK(n) \
	LEAQ    masks<>+64(SB), AX \
	NEGQ    n                  \
	VMOVDQU (AX)(n*8), Y15     \
	VMOVDQU 32(AX)(n*8), Y14   \
	NEGQ    n

#define LOAD_MASKED(from, v) VMASKMOVPD from, Y15, v
#define STORE_MASKED(v, to) VMASKMOVPD v, Y15, to

// The eight groups of a reduction take two registers.
#define LOAD_MASKED_HIGH(from, v) VMASKMOVPD from, Y14, v

// A tile is 2 × 3. Its groups 0–3 are in Y0–Y5, and its groups 4–7 in Y6–Y11.
#define EACH_SUM(STEP) \
	STEP(Y0); STEP(Y1); STEP(Y2); STEP(Y3); STEP(Y4); STEP(Y5) \
	STEP(Y6); STEP(Y7); STEP(Y8); STEP(Y9); STEP(Y10); STEP(Y11)

#define COLUMN(offset, y, upper, lower) \
	VMOVUPD offset(y)(BX*8), Y14 \
	ADD_PRODUCT(Y12, Y14, Y15, upper) \
	ADD_PRODUCT(Y13, Y14, Y15, lower)

#define HALF_TILE(offset, s00, s01, s02, s10, s11, s12) \
	VMOVUPD offset(ROW0)(BX*8), Y12   \
	VMOVUPD offset(ROW1)(BX*8), Y13   \
	COLUMN(offset, COLUMN0, s00, s10) \
	COLUMN(offset, COLUMN1, s01, s11) \
	COLUMN(offset, COLUMN2, s02, s12)

#define TILE \
	HALF_TILE(0, Y0, Y1, Y2, Y3, Y4, Y5) \
	HALF_TILE(32, Y6, Y7, Y8, Y9, Y10, Y11)

// The masks leave room for only one product at a time.
#define MASKED_PRODUCT(x, y, low, high) \
	LOAD_MASKED((x)(BX*8), Y12)        \
	LOAD_MASKED((y)(BX*8), Y13)        \
	ADD_PRODUCT(Y12, Y13, Y13, low)    \
	LOAD_MASKED_HIGH(32(x)(BX*8), Y12) \
	LOAD_MASKED_HIGH(32(y)(BX*8), Y13) \
	ADD_PRODUCT(Y12, Y13, Y13, high)

#define MASKED_TILE \
	MASKED_PRODUCT(ROW0, COLUMN0, Y0, Y6)  \
	MASKED_PRODUCT(ROW0, COLUMN1, Y1, Y7)  \
	MASKED_PRODUCT(ROW0, COLUMN2, Y2, Y8)  \
	MASKED_PRODUCT(ROW1, COLUMN0, Y3, Y9)  \
	MASKED_PRODUCT(ROW1, COLUMN1, Y4, Y10) \
	MASKED_PRODUCT(ROW1, COLUMN2, Y5, Y11)

#define STORE_TILE \
	VADDPD Y6, Y0, Y0  \
	VADDPD Y7, Y1, Y1  \
	VADDPD Y8, Y2, Y2  \
	VADDPD Y9, Y3, Y3  \
	STORE_TOTALS(0)    \
	VADDPD Y10, Y4, Y0 \
	VADDPD Y11, Y5, Y1 \
	STORE_TOTALS(32)

TEXT ·addScaledAVX2(SB), NOSPLIT, $0-80
#include "scaled_amd64.h"

TEXT ·mixAVX2(SB), NOSPLIT, $0-72
#include "mix_amd64.h"

TEXT ·regressAVX2(SB), NOSPLIT, $0-136
#include "regress_amd64.h"

TEXT ·tileProductsAVX2(SB), NOSPLIT, $0-64
#include "products_amd64.h"

#define SQUARED_DISTANCE(GET, offset, v) \
	GET(offset(SI)(BX*8), v) \
	VSUBPD Y9, v, v          \
	VMULPD v, v, v

#define ADD_DISTANCES \
	SQUARED_DISTANCE(LOAD, 0, Y2)  \
	SQUARED_DISTANCE(LOAD, 32, Y3) \
	VADDPD Y2, Y0, Y0              \
	VADDPD Y3, Y1, Y1

// The lanes outside the mask add −0, which changes no number, not even −0.
#define ADD_MASKED_DISTANCES \
	SQUARED_DISTANCE(LOAD_MASKED, 0, Y2)       \
	SQUARED_DISTANCE(LOAD_MASKED_HIGH, 32, Y3) \
	VBLENDVPD Y15, Y2, Y12, Y2                 \
	VBLENDVPD Y14, Y3, Y12, Y3                 \
	VADDPD    Y2, Y0, Y0                       \
	VADDPD    Y3, Y1, Y1

// The sums stay in Y0 and Y1. SI points to a row, and R10 to its coordinate of the point.
TEXT ·addSquaredDistancesAVX2(SB), NOSPLIT, $0-64
	MOVQ     sums+0(FP), DI
	MOVQ     w_base+8(FP), SI
	MOVQ     point_base+32(FP), R10
	MOVQ     point_len+40(FP), R11
	MOVQ     lanes+56(FP), R9
	VMOVUPD  (DI), Y0
	VMOVUPD  32(DI), Y1
	VPCMPEQQ Y12, Y12, Y12
	VPSLLQ   $63, Y12, Y12 // −0

row:
	VBROADCASTSD (R10), Y9
	MOVQ         R9, CX
	XORL         BX, BX
	REPEAT(2, ADD_DISTANCES, groups, groupsDone)
	FINISH(ADD_MASKED_DISTANCES)
	LEAQ         (SI)(R9*8), SI
	ADDQ         $8, R10
	DECQ         R11
	JNZ          row

	VMOVUPD Y0, (DI)
	VMOVUPD Y1, 32(DI)
	VZEROUPPER
	RET

TEXT ·multiplyStripAVX2(SB), NOSPLIT, $0-8
#include "multiply_amd64.h"

TEXT ·copyOrderedAVX2(SB), NOSPLIT, $0-48
#include "ordered_amd64.h"

TEXT ·exchangeAVX2(SB), NOSPLIT, $0-56
#include "exchange_amd64.h"

TEXT ·squaredDistancesAVX2(SB), NOSPLIT, $0-80
#include "distances_amd64.h"

TEXT ·addDifferencesAVX2(SB), NOSPLIT, $0-104
#include "differences_amd64.h"
