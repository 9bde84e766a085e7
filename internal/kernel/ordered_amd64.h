// The body of copyOrdered. Given a NaN, VMINPD returns the operand that is written first.

#define COPY_ORDERED(offset, v, GET, PUT) \
	GET(offset(SI)(BX*8), v) \
	VMINPD V9, v, v          \
	PUT(v, offset(DI)(BX*8))

	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         from_base+24(FP), SI
	MOVQ         $0x7FF0000000000000, AX // +Inf
	VMOVQ        AX, X9
	VBROADCASTSD X9, V9
	XORL         BX, BX

	REPEAT(4, FOUR(COPY_ORDERED), fours, foursDone)
	REPEAT(1, ONE(COPY_ORDERED), ones, onesDone)
	FINISH(MASKED(COPY_ORDERED))
	VZEROUPPER
	RET
