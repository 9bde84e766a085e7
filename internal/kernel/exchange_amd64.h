// The body of exchange. A block of columns stays in the cache while all the pairs pass.
//
// R10 points to a pair, and R12 and R13 to its rows.

#define EXCHANGE_TWO(offset, v, GET, PUT) \
	GET(offset(R12)(BX*8), v)  \
	GET(offset(R13)(BX*8), V8) \
	VMINPD v, V8, V9           \
	VMAXPD V8, v, v            \
	PUT(V9, offset(R12)(BX*8)) \
	PUT(v, offset(R13)(BX*8))

#define EXCHANGE(EACH, next) \
	MOVQ  R8, R10      \
next:                  \
	MOVL  (R10), R12   \
	MOVL  4(R10), R13  \
	IMULQ DX, R12      \
	IMULQ DX, R13      \
	ADDQ  DI, R12      \
	ADDQ  DI, R13      \
	EACH(EXCHANGE_TWO) \
	ADDQ  $8, R10      \
	CMPQ  R10, R9      \
	JNE   next

	MOVQ matrix_base+0(FP), DI
	MOVQ width+24(FP), CX
	LEAQ (CX*8), DX
	MOVQ pairs_base+32(FP), R8
	MOVQ pairs_len+40(FP), R9
	LEAQ (R8)(R9*8), R9
	XORL BX, BX

	REPEAT(4, EXCHANGE(FOUR, next4), fours, foursDone)
	REPEAT(1, EXCHANGE(ONE, next1), ones, onesDone)
	FINISH(EXCHANGE(MASKED, next))
	VZEROUPPER
	RET
