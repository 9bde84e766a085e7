// The body of mix. A block of out stays in registers while all the inputs pass.
//
// R10 points to the weight of an input, and R11 to its slice header.

#define MIX_FIRST(offset, sum, GET, PUT) \
	GET(offset(AX)(BX*8), sum) \
	VMULPD V9, sum, sum

#define MIX_NEXT(offset, sum, GET, PUT) \
	GET(offset(AX)(BX*8), V8) \
	ADD_PRODUCT(V9, V8, V8, sum)

#define MIX_STORE(offset, sum, GET, PUT) PUT(sum, offset(DI)(BX*8))

#define MIX_INPUT(EACH, STEP) \
	VBROADCASTSD (R10), V9 \
	MOVQ         (R11), AX \
	EACH(STEP)             \
	ADDQ         $8, R10   \
	ADDQ         $24, R11  \
	CMPQ         R10, R9

#define MIX(EACH, next, store) \
	MOVQ R8, R10               \
	MOVQ SI, R11               \
	MIX_INPUT(EACH, MIX_FIRST) \
	JEQ  store                 \
next:                          \
	MIX_INPUT(EACH, MIX_NEXT)  \
	JNE  next                  \
store:                         \
	EACH(MIX_STORE)

	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ weights_base+24(FP), R8
	MOVQ weights_len+32(FP), R9
	LEAQ (R8)(R9*8), R9
	MOVQ in_base+48(FP), SI
	XORL BX, BX

	// A load that straddles two cache lines costs twice, and frames all start
	// equally far into one. So a long sum first does the numbers that come
	// before the last input's first whole register.
	CMPQ CX, $(16*LANES)
	JLT  aligned
	MOVQ weights_len+32(FP), DX
	LEAQ (DX)(DX*2), DX
	MOVQ -24(SI)(DX*8), R12
	NEGQ R12
	ANDQ $(BYTES-1), R12
	SHRQ $3, R12
	JZ   aligned
	MOVQ CX, R13
	MOVQ R12, CX
	SET_MASK(CX)
	MIX(MASKED, nextHead, storeHead)
	MOVQ R12, BX
	MOVQ R13, CX
	SUBQ BX, CX

aligned:
	REPEAT(8, MIX(EIGHT, next8, store8), eights, eightsDone)
	REPEAT(4, MIX(FOUR, next4, store4), fours, foursDone)
	REPEAT(2, MIX(TWO, next2, store2), twos, twosDone)
	REPEAT(1, MIX(ONE, next1, store1), ones, onesDone)
	FINISH(MIX(MASKED, next, store))
	VZEROUPPER
	RET
