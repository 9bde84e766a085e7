// The body of multiplyStrip. Four rows of two registers, or of one under a mask,
// stay in V0–V7 while the rows of b pass.
//
// R8 and R9 are the bytes between rows of out and of a, R10 and R11 three times
// those, R12 the bytes between columns of a, and R13 between rows of b.

#define SUMS_WIDE(MOVE) \
	SUMS_NARROW(MOVE)          \
	MOVE(BYTES(AX), V4)        \
	MOVE(BYTES(AX)(R8*1), V5)  \
	MOVE(BYTES(AX)(R8*2), V6)  \
	MOVE(BYTES(AX)(R10*1), V7)

#define SUMS_NARROW(MOVE) \
	MOVQ strip_out(DI), AX \
	LEAQ (AX)(BX*8), AX    \
	MOVE((AX), V0)         \
	MOVE((AX)(R8*1), V1)   \
	MOVE((AX)(R8*2), V2)   \
	MOVE((AX)(R10*1), V3)

#define SUM_ZERO(at, v) CLEAR(v)
#define SUM_STORE(at, v) STORE(v, at)
#define SUM_STORE_MASKED(at, v) STORE_MASKED(v, at)

#define ROW_WIDE(factor, low, high) \
	VBROADCASTSD factor, V10  \
	VFMADD231PD  V8, V10, low \
	VFMADD231PD  V9, V10, high

#define TERMS_WIDE \
	LOAD((DX), V8)                \
	LOAD(BYTES(DX), V9)           \
	ROW_WIDE((SI), V0, V4)        \
	ROW_WIDE((SI)(R9*1), V1, V5)  \
	ROW_WIDE((SI)(R9*2), V2, V6)  \
	ROW_WIDE((SI)(R11*1), V3, V7)

#define ROW_NARROW(factor, sum) \
	VBROADCASTSD factor, V10 \
	VFMADD231PD  V8, V10, sum

#define TERMS_NARROW(GET) \
	GET((DX), V8)               \
	ROW_NARROW((SI), V0)        \
	ROW_NARROW((SI)(R9*1), V1)  \
	ROW_NARROW((SI)(R9*2), V2)  \
	ROW_NARROW((SI)(R11*1), V3)

#define STRIP(SUMS, TERMS, GET, PUT, begin, next) \
	SUMS(SUM_ZERO)           \
	CMPB strip_add(DI), $0   \
	JEQ  begin               \
	SUMS(GET)                \
begin:                       \
	MOVQ strip_a(DI), SI     \
	MOVQ strip_b(DI), DX     \
	LEAQ (DX)(BX*8), DX      \
	MOVQ strip_depth(DI), AX \
next:                        \
	TERMS                    \
	ADDQ R12, SI             \
	ADDQ R13, DX             \
	DECQ AX                  \
	JNZ  next                \
	SUMS(PUT)

	MOVQ s+0(FP), DI
	MOVQ strip_outDown(DI), R8
	MOVQ strip_down(DI), R9
	MOVQ strip_across(DI), R12
	MOVQ strip_width(DI), CX
	MOVQ CX, R13
	SHLQ $3, R8
	SHLQ $3, R9
	SHLQ $3, R12
	SHLQ $3, R13
	LEAQ (R8)(R8*2), R10
	LEAQ (R9)(R9*2), R11
	XORL BX, BX

	REPEAT(2, STRIP(SUMS_WIDE, TERMS_WIDE, LOAD, SUM_STORE, begin2, next2), twos, twosDone)
	REPEAT(1, STRIP(SUMS_NARROW, TERMS_NARROW(LOAD), LOAD, SUM_STORE, begin1, next1), ones, onesDone)
	FINISH(STRIP(SUMS_NARROW, TERMS_NARROW(LOAD_MASKED), LOAD_MASKED, SUM_STORE_MASKED, begin, next))
	VZEROUPPER
	RET
