//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "generate_amd64.h"

#define LANES 8
#define INDEX_STEP operandTable_eight

#define INDEX  Z12
#define KEY0   Z13
#define KEY1   Z14
#define PAIRS  Z13
#define HALF   Y13
#define RESULT Z15

#define ONE(STEP) STEP(Z0, Z1, Z2, Z3, Z4, Z5)
#define ALL(STEP) \
	ONE(STEP)                          \
	STEP(Z6, Z7, Z8, Z9, Z10, Z11)     \
	STEP(Z16, Z17, Z18, Z19, Z20, Z21) \
	STEP(Z22, Z23, Z24, Z25, Z26, Z27)

DATA firstIndices<>+0(SB)/8, $0x0703060205010400
GLOBL firstIndices<>(SB), RODATA|NOPTR, $8

// K1 selects the upper half of every lane.
#define PREPARE \
	VPMOVZXBQ firstIndices<>(SB), INDEX \
	MOVL      $0xAAAA, AX               \
	KMOVW     AX, K1

#define WITH(op, c, x, y) op.BCST ·operands+c(SB), x, y

// XOR3 sets y to key ^ x ^ y.
#define XOR3(key, x, y) VPTERNLOGD $0x96, key, x, y

// INTERLEAVE moves the words of high into the upper halves of the lanes of low.
#define INTERLEAVE(high, low) VMOVSLDUP high, K1, low

// SWAP sets x, y to b, a where choice is negative, and to a, b elsewhere.
#define SWAP(choice, a, b, x, y) \
	VPMOVD2M  choice, K2  \
	VBLENDMPS b, a, K2, x \
	VBLENDMPS a, b, K2, y

#define UPPER_HALF VEXTRACTF64X4 $1, PAIRS, HALF

// STORE_FIRST stores the first CX lanes of RESULT.
#define STORE_FIRST \
	MOVL    $-1, AX    \
	BZHIL   CX, AX, AX \
	KMOVW   AX, K2     \
	VMOVUPD RESULT, K2, (DI)

// func uniformsAVX512(out []float64, k Key, firstBlock uint32)
TEXT ·uniformsAVX512(SB), NOSPLIT, $72-60
	GENERATE(UNIFORMS)

// func normalsAVX512(out []float64, k Key, firstBlock uint32)
TEXT ·normalsAVX512(SB), NOSPLIT, $72-60
	GENERATE(NORMALS)
