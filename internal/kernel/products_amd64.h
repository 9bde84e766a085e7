// The body of tileProducts. The width decides the shape of the tile.
//
// Masked lanes add +0, which changes nothing: a sum that starts at +0 is never −0.

#define ROW0    R8
#define ROW1    R9
#define ROW2    R10
#define ROW3    R11
#define COLUMN0 R12
#define COLUMN1 R13
#define COLUMN2 SI
#define COLUMN3 DX

// NEXT_VECTOR points p to vector i of the CX that AX lists. Past their end it
// repeats the first, whose sums the caller ignores.
#define NEXT_VECTOR(i, first, p) \
	MOVQ first, p \
	CMPQ CX, $i   \
	JLE  2(PC)    \
	MOVQ (24*i)(AX), p

#define VECTORS(p0, p1, p2, p3) \
	MOVQ (AX), p0          \
	NEXT_VECTOR(1, p0, p1) \
	NEXT_VECTOR(2, p0, p2) \
	NEXT_VECTOR(3, p0, p3)

// STORE_TOTALS stores (t0 + t2) + (t1 + t3) for each t of Y0–Y3.
#define STORE_TOTALS(offset) \
	VPERM2F128 $0x21, Y2, Y0, Y12 \
	VPERM2F128 $0x21, Y3, Y1, Y13 \
	VBLENDPD   $0xC, Y2, Y0, Y0   \
	VBLENDPD   $0xC, Y3, Y1, Y1   \
	VADDPD     Y12, Y0, Y0        \
	VADDPD     Y13, Y1, Y1        \
	VHADDPD    Y1, Y0, Y0         \
	VMOVUPD    Y0, offset(DI)

	MOVQ sums+0(FP), DI
	MOVQ x_base+8(FP), AX
	MOVQ x_len+16(FP), CX
	VECTORS(ROW0, ROW1, ROW2, ROW3)
	MOVQ y_base+32(FP), AX
	MOVQ y_len+40(FP), CX
	VECTORS(COLUMN0, COLUMN1, COLUMN2, COLUMN3)
	MOVQ n+56(FP), CX
	XORL BX, BX

	EACH_SUM(CLEAR)
	REPEAT((8/LANES), TILE, groups, groupsDone)
	FINISH(MASKED_TILE)
	STORE_TILE
	VZEROUPPER
	RET
