// The body of squaredDistances. A block of sums stays in registers while the rows pass.

#define DISTANCE_CLEAR(offset, sum, GET, PUT) CLEAR(sum)

#define DISTANCE_ADD(offset, sum, GET, PUT) \
	GET(offset(SI)(AX*8), V8) \
	GET(offset(DX)(AX*8), V9) \
	VSUBPD V9, V8, V8         \
	ADD_PRODUCT(V8, V8, V8, sum)

#define DISTANCE_STORE(offset, sum, GET, PUT) PUT(sum, offset(DI)(BX*8))

#define DISTANCES(EACH, row) \
	EACH(DISTANCE_CLEAR)               \
	DOWN_ROWS(EACH(DISTANCE_ADD), row) \
	EACH(DISTANCE_STORE)

	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R9
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	MOVQ rows+72(FP), R10
	MOVQ R9, CX
	XORL BX, BX

	REPEAT(4, DISTANCES(FOUR, row4), fours, foursDone)
	REPEAT(1, DISTANCES(ONE, row1), ones, onesDone)
	FINISH(DISTANCES(MASKED, row))
	VZEROUPPER
	RET
