// The body of addDifferences. A block of factors stays in registers while the rows pass.

#define DIFFERENCE_FACTOR(offset, factor, GET, PUT) GET(offset(R8)(BX*8), factor)

#define DIFFERENCE_ADD(offset, factor, GET, PUT) \
	GET(offset(SI)(AX*8), V8)       \
	GET(offset(DX)(AX*8), V9)       \
	VSUBPD V9, V8, V8               \
	GET(offset(DI)(AX*8), V9)       \
	ADD_PRODUCT(factor, V8, V8, V9) \
	PUT(V9, offset(DI)(AX*8))

#define DIFFERENCES(EACH, row) \
	EACH(DIFFERENCE_FACTOR) \
	DOWN_ROWS(EACH(DIFFERENCE_ADD), row)

	MOVQ out_base+0(FP), DI
	MOVQ factors_base+24(FP), R8
	MOVQ factors_len+32(FP), R9
	MOVQ a_base+48(FP), SI
	MOVQ b_base+72(FP), DX
	MOVQ rows+96(FP), R10
	MOVQ R9, CX
	XORL BX, BX

	REPEAT(4, DIFFERENCES(FOUR, row4), fours, foursDone)
	REPEAT(1, DIFFERENCES(ONE, row1), ones, onesDone)
	FINISH(DIFFERENCES(MASKED, row))
	VZEROUPPER
	RET
