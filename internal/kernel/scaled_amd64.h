// The body of addScaled.

#define ADD_SCALED(offset, v, GET, PUT) \
	GET(offset(DX)(BX*8), V8) \
	GET(offset(SI)(BX*8), v)  \
	ADD_PRODUCT(V9, V8, V8, v) \
	PUT(v, offset(DI)(BX*8))

	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         x_base+24(FP), SI
	VBROADCASTSD a+48(FP), V9
	MOVQ         y_base+56(FP), DX
	XORL         BX, BX

	REPEAT(4, FOUR(ADD_SCALED), fours, foursDone)
	REPEAT(1, ONE(ADD_SCALED), ones, onesDone)
	FINISH(MASKED(ADD_SCALED))
	VZEROUPPER
	RET
