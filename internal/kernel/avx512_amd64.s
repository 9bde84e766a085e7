//go:build !purego

// The kernels for AVX-512. This file says what is particular to the width; each
// loop is in a header that both widths include.

#include "go_asm.h"
#include "textflag.h"
#include "blocks_amd64.h"

#define LANES 8
#define BYTES 64

#define V0  Z0
#define V1  Z1
#define V2  Z2
#define V3  Z3
#define V4  Z4
#define V5  Z5
#define V6  Z6
#define V7  Z7
#define V8  Z8
#define V9  Z9
#define V10 Z10
#define V11 Z11

// SET_MASK selects the first n < 8 lanes. It spoils AX.
#define SET_MASK(n) \
	MOVL  $-1, AX   \
	BZHIL n, AX, AX \
	KMOVW AX, K1

#define LOAD_MASKED(from, v) VMOVUPD.Z from, K1, v
#define STORE_MASKED(v, to) VMOVUPD v, K1, to

// A tile is 4 × 4, in Z16–Z31.
#define EACH_SUM(STEP) \
	STEP(Z16); STEP(Z17); STEP(Z18); STEP(Z19); STEP(Z20); STEP(Z21); STEP(Z22); STEP(Z23) \
	STEP(Z24); STEP(Z25); STEP(Z26); STEP(Z27); STEP(Z28); STEP(Z29); STEP(Z30); STEP(Z31)

#define ROW(GET, x, s0, s1, s2, s3) \
	GET((x)(BX*8), Z4)          \
	ADD_PRODUCT(Z4, Z0, Z5, s0) \
	ADD_PRODUCT(Z4, Z1, Z5, s1) \
	ADD_PRODUCT(Z4, Z2, Z5, s2) \
	ADD_PRODUCT(Z4, Z3, Z5, s3)

#define TILE_WITH(GET) \
	GET((COLUMN0)(BX*8), Z0)           \
	GET((COLUMN1)(BX*8), Z1)           \
	GET((COLUMN2)(BX*8), Z2)           \
	GET((COLUMN3)(BX*8), Z3)           \
	ROW(GET, ROW0, Z16, Z17, Z18, Z19) \
	ROW(GET, ROW1, Z20, Z21, Z22, Z23) \
	ROW(GET, ROW2, Z24, Z25, Z26, Z27) \
	ROW(GET, ROW3, Z28, Z29, Z30, Z31)

#define TILE TILE_WITH(LOAD)
#define MASKED_TILE TILE_WITH(LOAD_MASKED)

// FOLD adds groups 4–7 of sum to its groups 0–3, in the lower half of v.
#define FOLD(sum, v) \
	VSHUFF64X2 $0xEE, sum, sum, v \
	VADDPD     sum, v, v

#define STORE_ROW(offset, s0, s1, s2, s3) \
	FOLD(s0, Z0) \
	FOLD(s1, Z1) \
	FOLD(s2, Z2) \
	FOLD(s3, Z3) \
	STORE_TOTALS(offset)

#define STORE_TILE \
	STORE_ROW(0, Z16, Z17, Z18, Z19)  \
	STORE_ROW(32, Z20, Z21, Z22, Z23) \
	STORE_ROW(64, Z24, Z25, Z26, Z27) \
	STORE_ROW(96, Z28, Z29, Z30, Z31)

TEXT ·addScaledAVX512(SB), NOSPLIT, $0-80
#include "scaled_amd64.h"

TEXT ·mixAVX512(SB), NOSPLIT, $0-72
#include "mix_amd64.h"

TEXT ·regressAVX512(SB), NOSPLIT, $0-136
#include "regress_amd64.h"

TEXT ·tileProductsAVX512(SB), NOSPLIT, $0-64
#include "products_amd64.h"

TEXT ·multiplyStripAVX512(SB), NOSPLIT, $0-8
#include "multiply_amd64.h"

TEXT ·copyOrderedAVX512(SB), NOSPLIT, $0-48
#include "ordered_amd64.h"

TEXT ·exchangeAVX512(SB), NOSPLIT, $0-56
#include "exchange_amd64.h"

TEXT ·squaredDistancesAVX512(SB), NOSPLIT, $0-80
#include "distances_amd64.h"

TEXT ·addDifferencesAVX512(SB), NOSPLIT, $0-104
#include "differences_amd64.h"
