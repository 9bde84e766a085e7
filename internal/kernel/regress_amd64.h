// The body of regress. A block of lanes goes down the rows twice: to sum its
// errors, and to write its gradients.
//
// AX is the block's index in the present row, and R13 points to that row's target.

#define REGRESS_CLEAR(offset, e, GET, PUT) CLEAR(e)

#define REGRESS_SUM(offset, e, GET, PUT) \
	GET(offset(SI)(AX*8), V8) \
	VSUBPD V9, V8, V8         \
	GET(offset(DX)(AX*8), V7) \
	ADD_PRODUCT(V7, V8, V8, e)

// e = su·(su·e − sv·noise)
#define REGRESS_SCALE(offset, e, GET, PUT) \
	GET(offset(R8)(BX*8), V8) \
	VMULPD V11, V8, V8        \
	VMULPD V10, e, e          \
	VSUBPD V8, e, e           \
	VMULPD V10, e, e

#define REGRESS_WRITE(offset, e, GET, PUT) \
	GET(offset(DX)(AX*8), V8) \
	VMULPD e, V8, V8          \
	PUT(V8, offset(DI)(AX*8))

#define EACH_ROW(BLOCK, row) \
	MOVQ BX, AX            \
	MOVQ R10, R13          \
row:                       \
	VBROADCASTSD (R13), V9 \
	BLOCK                  \
	ADDQ R9, AX            \
	ADDQ $8, R13           \
	CMPQ R13, R11          \
	JNE  row

#define REGRESS(EACH, sum, write) \
	EACH(REGRESS_CLEAR)              \
	EACH_ROW(EACH(REGRESS_SUM), sum) \
	EACH(REGRESS_SCALE)              \
	EACH_ROW(EACH(REGRESS_WRITE), write)

	MOVQ         out_base+0(FP), DI
	MOVQ         w_base+24(FP), SI
	MOVQ         z_base+48(FP), DX
	MOVQ         noise_base+72(FP), R8
	MOVQ         noise_len+80(FP), R9
	MOVQ         target_base+96(FP), R10
	MOVQ         target_len+104(FP), R11
	LEAQ         (R10)(R11*8), R11
	VBROADCASTSD su+120(FP), V10
	VBROADCASTSD sv+128(FP), V11
	MOVQ         R9, CX
	XORL         BX, BX

	REPEAT(4, REGRESS(FOUR, sum4, write4), fours, foursDone)
	REPEAT(1, REGRESS(ONE, sum1, write1), ones, onesDone)
	FINISH(REGRESS(MASKED, sum, write))
	VZEROUPPER
	RET
