//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "generate_amd64.h"

#define LANES 4
#define INDEX_STEP operandTable_four

#define INDEX  Y12
#define KEY0   Y13
#define KEY1   Y14
#define PAIRS  Y13
#define HALF   X13
#define RESULT Y15

#define ONE(STEP) STEP(Y0, Y1, Y2, Y3, Y4, Y5)
#define ALL(STEP) \
	ONE(STEP) \
	STEP(Y6, Y7, Y8, Y9, Y10, Y11)

DATA firstIndices<>+0(SB)/4, $0x03010200
GLOBL firstIndices<>(SB), RODATA|NOPTR, $4

DATA laneNumbers<>+0(SB)/4, $0x03020100
GLOBL laneNumbers<>(SB), RODATA|NOPTR, $4

#define PREPARE VPMOVZXBQ firstIndices<>(SB), INDEX

#define WITH(op, c, x, y) op ·operands+c(SB), x, y

// XOR3 sets y to key ^ x ^ y, and spoils x.
#define XOR3(key, x, y) \
	VPXOR key, x, x \
	VPXOR x, y, y

// INTERLEAVE moves the words of high into the upper halves of the lanes of low.
#define INTERLEAVE(high, low) \
	VPSLLQ   $32, high, high \
	VPBLENDD $0xAA, high, low, low

// SWAP sets x, y to b, a where choice is negative, and to a, b elsewhere.
#define SWAP(choice, a, b, x, y) \
	VBLENDVPS choice, b, a, x \
	VBLENDVPS choice, a, b, y

#define UPPER_HALF VEXTRACTF128 $1, PAIRS, HALF

// STORE_FIRST stores the first CX lanes of RESULT.
#define STORE_FIRST \
	VMOVQ        CX, X0                \
	VPBROADCASTQ X0, Y0                \
	VPMOVZXBQ    laneNumbers<>(SB), Y1 \
	VPCMPGTQ     Y1, Y0, Y0            \
	VMASKMOVPD   RESULT, Y0, (DI)

// func uniformsAVX2(out []float64, k Key, firstBlock uint32)
TEXT ·uniformsAVX2(SB), NOSPLIT, $72-60
	GENERATE(UNIFORMS)

// func normalsAVX2(out []float64, k Key, firstBlock uint32)
TEXT ·normalsAVX2(SB), NOSPLIT, $72-60
	GENERATE(NORMALS)
