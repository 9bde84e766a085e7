// The generator, for any register width. The file that includes this one defines:
//
//	LANES                 float64s in a register
//	INDEX_STEP            the operand that equals LANES
//	INDEX KEY0 KEY1       registers that all streams share
//	PAIRS HALF RESULT     scratch registers; HALF is the lower half of PAIRS
//	ONE(STEP) ALL(STEP)   run STEP on the six registers of one stream, or of each
//	WITH(op, c, x, y)     y = x op operands.c
//	XOR3 INTERLEAVE SWAP UPPER_HALF STORE_FIRST PREPARE
//
// A stream computes one Philox block in each 64-bit lane, and so 4·LANES numbers.
// It is one long chain of results, so several streams take turns, step by step.
//
// DI is where the next number goes, CX is how many are missing, and the frame
// holds the keys of the seven rounds and the place.

#define ROUND_KEYS(round) (8*round)
#define PLACE 56

#define SAVE_ROUND_KEYS(round) \
	MOVL AX, (ROUND_KEYS(round)+0)(SP) \
	MOVL BX, (ROUND_KEYS(round)+4)(SP) \
	ADDL $const_philoxStep0, AX        \
	ADDL $const_philoxStep1, BX

#define SET_UP \
	MOVQ out_base+0(FP), DI \
	MOVQ out_len+8(FP), CX  \
	MOVQ k_place+32(FP), AX \
	MOVQ AX, (PLACE+0)(SP)  \
	MOVL k_round+40(FP), AX \
	MOVL AX, (PLACE+8)(SP)  \
	MOVQ k_hash+24(FP), AX  \
	MOVQ AX, BX             \
	SHRQ $32, BX            \
	SAVE_ROUND_KEYS(0)      \
	SAVE_ROUND_KEYS(1)      \
	SAVE_ROUND_KEYS(2)      \
	SAVE_ROUND_KEYS(3)      \
	SAVE_ROUND_KEYS(4)      \
	SAVE_ROUND_KEYS(5)      \
	SAVE_ROUND_KEYS(6)      \
	PREPARE                 \
	VPBROADCASTD firstBlock+56(FP), KEY0 \
	VPADDD       KEY0, INDEX, INDEX

// Philox. A word is the lower half of its lane; the upper half is ignored.

#define COUNTER(x0, p1, x2, p0, x1, x3) \
	VMOVAPS      INDEX, x0                     \
	WITH(VPADDD, INDEX_STEP, INDEX, INDEX) \
	VPBROADCASTD (PLACE+0)(SP), x1             \
	VPBROADCASTD (PLACE+4)(SP), x2             \
	VPBROADCASTD (PLACE+8)(SP), x3

// A round leaves the new x1 and x3 in p1 and p0, so rounds alternate their registers.
#define EVEN(x0, p1, x2, p0, x1, x3) \
	WITH(VPMULUDQ, operandTable_mul0, x0, p0) \
	WITH(VPMULUDQ, operandTable_mul1, x2, p1) \
	VPSRLQ $32, p0, x2                        \
	VPSRLQ $32, p1, x0                        \
	XOR3(KEY1, x3, x2)                        \
	XOR3(KEY0, x1, x0)

#define ODD(x0, x1, x2, x3, p1, p0) EVEN(x0, p1, x2, p0, x1, x3)

#define ROUND(EACH, round, STEP) \
	VPBROADCASTD (ROUND_KEYS(round)+0)(SP), KEY0 \
	VPBROADCASTD (ROUND_KEYS(round)+4)(SP), KEY1 \
	EACH(STEP)

#define PACK(x0, x1, x2, x3, t, u) \
	INTERLEAVE(x2, x0) \
	INTERLEAVE(x3, x1)

// PHILOX leaves a stream's even words in its first register and the odd ones in its second.
#define PHILOX(EACH) \
	EACH(COUNTER)        \
	ROUND(EACH, 0, EVEN) \
	ROUND(EACH, 1, ODD)  \
	ROUND(EACH, 2, EVEN) \
	ROUND(EACH, 3, ODD)  \
	ROUND(EACH, 4, EVEN) \
	ROUND(EACH, 5, ODD)  \
	ROUND(EACH, 6, EVEN) \
	EACH(PACK)

// Box–Muller, operation for operation as in setRadii and setPoints.

#define CUBIC(x, c3, c2, c1, c0, y) \
	WITH(VMULPS, c3, x, y) \
	WITH(VADDPS, c2, y, y) \
	VMULPS x, y, y         \
	WITH(VADDPS, c1, y, y) \
	VMULPS x, y, y         \
	WITH(VADDPS, c0, y, y)

// SPLIT turns the radial word in m into a mantissa and an octave.
#define SPLIT(m, word, octave, t, u, v) \
	VPSRLD    $1, m, m                            \
	VCVTDQ2PS m, m                                \
	WITH(VADDPS, operandTable_half, m, m)         \
	WITH(VPSUBD, operandTable_octaveOrigin, m, m) \
	VPSRAD    $const_fractionBits, m, octave      \
	WITH(VANDPS, operandTable_fractionMask, m, m) \
	WITH(VPADDD, operandTable_sqrtHalfBits, m, m)

// RATIO turns the mantissa m into s = (m−1)/(m+1).
#define RATIO(m, word, octave, t, u, v) \
	WITH(VADDPS, operandTable_one, m, t) \
	WITH(VSUBPS, operandTable_one, m, m) \
	VDIVPS t, m, m

// ANGLE does what need not wait for the division.
#define ANGLE(s, word, octave, t, u, angle) \
	VCVTDQ2PS octave, octave                             \
	WITH(VMULPS, operandTable_logOctave, octave, octave) \
	WITH(VANDPS, operandTable_angleMask, word, angle)    \
	VCVTDQ2PS angle, angle                               \
	WITH(VMULPS, operandTable_angleStep, angle, angle)

// RADIUS turns s into the radius.
#define RADIUS(s, word, octave, s2, u, angle) \
	VMULPS  s, s, s2     \
	CUBIC(s2, operandTable_log7, operandTable_log5, operandTable_log3, operandTable_log1, u) \
	VMULPS  u, s, s      \
	VADDPS  octave, s, s \
	VSQRTPS s, s

// SINE turns the angle into its sine.
#define SINE(radius, word, t, a2, u, angle) \
	VMULPS angle, angle, a2              \
	CUBIC(a2, operandTable_sin9, operandTable_sin7, operandTable_sin5, operandTable_sin3, u) \
	VMULPS a2, u, u                      \
	WITH(VADDPS, operandTable_one, u, u) \
	VMULPS u, angle, angle

#define COSINE(radius, word, cos, a2, u, sin) \
	CUBIC(a2, operandTable_cos8, operandTable_cos6, operandTable_cos4, operandTable_cos2, cos) \
	VMULPS a2, cos, cos \
	WITH(VADDPS, operandTable_one, cos, cos)

// POINT chooses the quarter turn, and leaves x and y in the first two registers.
#define POINT(radius, word, cos, x, y, sin) \
	VPSLLD $31, word, x        \
	VXORPS x, cos, cos         \
	VPSLLD $30, word, word     \
	SWAP(word, cos, sin, x, y) \
	VMULPS radius, y, word     \
	VMULPS radius, x, radius

// Output.

// PUT stores RESULT, or leaves the loop if that holds the last number.
#define PUT \
	CMPQ    CX, $LANES     \
	JLE     last           \
	VMOVUPD RESULT, (DI)   \
	ADDQ    $(8*LANES), DI \
	SUBQ    $LANES, CX

#define PUT_PAIRS(WIDEN) \
	WIDEN      \
	PUT        \
	UPPER_HALF \
	WIDEN      \
	PUT

// Unpacking works within 128 bits, and takes the blocks of the even lanes, then
// those of the odd. The indices are dealt to the lanes so that this is their order.
#define PUT_STREAM(WIDEN, even, odd) \
	VUNPCKLPS odd, even, PAIRS \
	PUT_PAIRS(WIDEN)           \
	VUNPCKHPS odd, even, PAIRS \
	PUT_PAIRS(WIDEN)

#define WIDEN_NORMALS VCVTPS2PD HALF, RESULT

// The last bit of 2²⁰ is worth 2⁻³², so a word put there gives 2²⁰ + word·2⁻³².
#define WIDEN_UNIFORMS \
	VPMOVZXDQ HALF, RESULT                                \
	WITH(VORPD, operandTable_uniformBase, RESULT, RESULT) \
	WITH(VSUBPD, operandTable_uniformOffset, RESULT, RESULT)

#define PUT_NORMALS(x, y, t, u, v, w) PUT_STREAM(WIDEN_NORMALS, x, y)
#define PUT_UNIFORMS(even, odd, t, u, v, w) PUT_STREAM(WIDEN_UNIFORMS, even, odd)

#define UNIFORMS(EACH) \
	PHILOX(EACH) \
	EACH(PUT_UNIFORMS)

#define NORMALS(EACH) \
	PHILOX(EACH) \
	EACH(SPLIT)  \
	EACH(RATIO)  \
	EACH(ANGLE)  \
	EACH(RADIUS) \
	EACH(SINE)   \
	EACH(COSINE) \
	EACH(POINT)  \
	EACH(PUT_NORMALS)

// GENERATE is the body of a func(out []float64, k Key, firstBlock uint32) that fills out with NUMBERS.
#define GENERATE(NUMBERS) \
	SET_UP              \
more:                   \
	CMPQ CX, $(4*LANES) \
	JLE  few            \
	NUMBERS(ALL)        \
	JMP  more           \
few:                    \
	NUMBERS(ONE)        \
last:                   \
	STORE_FIRST         \
	VZEROUPPER          \
	RET
