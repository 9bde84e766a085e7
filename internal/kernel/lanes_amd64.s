//go:build !purego

// The kernels that leave their last lanes to the portable loop. Each pass takes eight,
// which is one byte of a set. BX counts the lanes done, CX is their number, and R8 points into the set.

#include "textflag.h"

// Shifting a byte of a set by these brings each lane's bit to its sign.
DATA toSign<>+0(SB)/8, $0x18191A1B1C1D1E1F
DATA toSign<>+8(SB)/8, $0x38393A3B3C3D3E3F
GLOBL toSign<>(SB), RODATA|NOPTR, $16

#define REPEAT_UNTIL_DONE(again) \
	ADDQ $8, BX \
	CMPQ BX, CX \
	JLT  again

// PUT_SET stores AX as the set's next byte.
#define PUT_SET \
	MOVB AX, (R8) \
	INCQ R8

// SPREAD fills y, whose lower half is x, with the 32 bits of AX.
#define SPREAD(x, y) \
	VMOVD        AX, x \
	VPBROADCASTD x, y

#define SET_NEVER(y) \
	VPCMPEQD y, y, y \
	VPSRLD   $1, y, y

// FOLD reduces the eight 32-bit lanes of y into AX. It spoils X0.
#define FOLD(op, x, y) \
	VEXTRACTI128 $1, y, X0    \
	op           X0, x, x     \
	VPSHUFD      $0x4E, x, X0 \
	op           X0, x, x     \
	VPSHUFD      $0xB1, x, X0 \
	op           X0, x, x     \
	VMOVD        x, AX

// ADD_WIDE adds eight numbers that are not negative to four sums of 64 bits. It needs 0 in Y15, and spoils v and Y0.
#define ADD_WIDE(v, sums) \
	VPUNPCKLDQ Y15, v, Y0 \
	VPUNPCKHDQ Y15, v, v  \
	VPADDQ     Y0, v, v   \
	VPADDQ     v, sums, sums

#define FOLD_WIDE(x, y) \
	VEXTRACTI128 $1, y, X0    \
	VPADDQ       X0, x, x     \
	VPSHUFD      $0x4E, x, X0 \
	VPADDQ       X0, x, x     \
	VMOVQ        x, AX

TEXT ·belowAVX2(SB), NOSPLIT, $0-32
	MOVQ         s+0(FP), R8
	MOVQ         v+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSD limit+24(FP), Y8
	XORL         BX, BX

again:
	VCMPPD    $0x1E, (SI)(BX*8), Y8, Y0 // greater than
	VCMPPD    $0x1E, 32(SI)(BX*8), Y8, Y1
	VSHUFPS   $0x88, Y1, Y0, Y0
	VPERMQ    $0xD8, Y0, Y0
	VMOVMSKPS Y0, AX
	PUT_SET
	REPEAT_UNTIL_DONE(again)
	VZEROUPPER
	RET

TEXT ·atMostAVX2(SB), NOSPLIT, $0-28
	MOVQ s+0(FP), R8
	MOVQ v+8(FP), SI
	MOVQ n+16(FP), CX
	MOVL limit+24(FP), AX
	SPREAD(X8, Y8)
	XORL BX, BX

again:
	VMOVDQU   (SI)(BX*4), Y0
	VPCMPGTD  Y8, Y0, Y0
	VMOVMSKPS Y0, AX
	NOTL      AX
	PUT_SET
	REPEAT_UNTIL_DONE(again)
	VZEROUPPER
	RET

TEXT ·fillAVX2(SB), NOSPLIT, $0-28
	MOVQ      s+0(FP), R8
	MOVQ      v+8(FP), DI
	MOVQ      n+16(FP), CX
	MOVL      value+24(FP), AX
	SPREAD(X8, Y8)
	VPMOVZXBD toSign<>(SB), Y9
	XORL      BX, BX

again:
	VPBROADCASTB (R8), Y0
	VPSLLVD      Y9, Y0, Y0
	VMOVDQU      (DI)(BX*4), Y1
	VBLENDVPS    Y0, Y8, Y1, Y1
	VMOVDQU      Y1, (DI)(BX*4)
	INCQ         R8
	REPEAT_UNTIL_DONE(again)
	VZEROUPPER
	RET

// COPY_ROWS runs BLOCK along each row, with DI and SI at its start. R9 is the set, R10 the rows and R11 their length.
#define COPY_ROWS(BLOCK) \
row:                         \
	MOVQ R9, R8              \
	XORL BX, BX              \
again:                       \
	BLOCK                    \
	INCQ R8                  \
	REPEAT_UNTIL_DONE(again) \
	LEAQ (DI)(R11*8), DI     \
	LEAQ (SI)(R11*8), SI     \
	DECQ R10                 \
	JNZ  row                 \
	VZEROUPPER               \
	RET

// It blends, because a masked store of AVX2 is slow on some processors.
#define COPY_FOUR(offset, shifts) \
	VPSLLVQ   shifts, Y0, Y1               \
	VMOVUPD   offset(DI)(BX*8), Y2         \
	VBLENDVPD Y1, offset(SI)(BX*8), Y2, Y2 \
	VMOVUPD   Y2, offset(DI)(BX*8)

#define COPY_AVX2 \
	VPBROADCASTB (R8), Y0 \
	COPY_FOUR(0, Y8)      \
	COPY_FOUR(32, Y9)

#define COPY_AVX512 \
	KMOVB   (R8), K1       \
	VMOVUPD (SI)(BX*8), Z0 \
	VMOVUPD Z0, K1, (DI)(BX*8)

TEXT ·copyLanesAVX2(SB), NOSPLIT, $0-48
	MOVQ      s+0(FP), R9
	MOVQ      to+8(FP), DI
	MOVQ      from+16(FP), SI
	MOVQ      n+24(FP), CX
	MOVQ      rows+32(FP), R10
	MOVQ      lanes+40(FP), R11
	VPMOVZXBQ toSign<>+8(SB), Y8
	VPMOVZXBQ toSign<>+12(SB), Y9
	COPY_ROWS(COPY_AVX2)

TEXT ·copyLanesAVX512(SB), NOSPLIT, $0-48
	MOVQ s+0(FP), R9
	MOVQ to+8(FP), DI
	MOVQ from+16(FP), SI
	MOVQ n+24(FP), CX
	MOVQ rows+32(FP), R10
	MOVQ lanes+40(FP), R11
	COPY_ROWS(COPY_AVX512)

// CEILING sets x to four of ⌈low + u·span⌉.
#define CEILING(offset, x, y) \
	VMULPD     offset(SI)(BX*8), Y9, y \
	VADDPD     Y8, y, y                \
	VROUNDPD   $0x0A, y, y             \
	VCVTTPD2DQY y, x

TEXT ·addDelaysAVX2(SB), NOSPLIT, $0-64
	MOVQ         delays+0(FP), DI
	MOVQ         u+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSD low+24(FP), Y8
	VBROADCASTSD span+32(FP), Y9
	MOVL         limit+40(FP), AX
	SPREAD(X10, Y10)
	VPXOR        Y11, Y11, Y11 // raised
	VPXOR        Y12, Y12, Y12 // sum
	VPXOR        Y15, Y15, Y15
	XORL         BX, BX

again:
	CEILING(0, X1, Y1)
	CEILING(32, X2, Y2)
	VINSERTI128 $1, X2, Y1, Y1
	VMOVDQU     (DI)(BX*4), Y3
	VPCMPGTD    Y3, Y10, Y4
	VPCMPGTD    Y15, Y1, Y5
	VPAND       Y5, Y4, Y4 // the lanes that are raised
	VPAND       Y4, Y1, Y1
	VPSUBD      Y4, Y11, Y11
	VPADDD      Y1, Y3, Y3
	VMOVDQU     Y3, (DI)(BX*4)
	ADD_WIDE(Y1, Y12)
	REPEAT_UNTIL_DONE(again)

	FOLD(VPADDD, X11, Y11)
	MOVQ AX, raised+48(FP)
	FOLD_WIDE(X12, Y12)
	MOVQ AX, sum+56(FP)
	VZEROUPPER
	RET

TEXT ·setDueAVX2(SB), NOSPLIT, $0-32
	MOVQ due+0(FP), DI
	MOVQ delays+8(FP), SI
	MOVQ n+16(FP), CX
	MOVL now+24(FP), AX
	SPREAD(X8, Y8)
	MOVL limit+28(FP), AX
	SPREAD(X9, Y9)
	SET_NEVER(Y10)
	XORL BX, BX

again:
	VMOVDQU   (SI)(BX*4), Y0
	VPCMPGTD  Y0, Y9, Y1
	VPADDD    Y8, Y0, Y0
	VBLENDVPS Y1, Y0, Y10, Y0
	VMOVDQU   Y0, (DI)(BX*4)
	REPEAT_UNTIL_DONE(again)
	VZEROUPPER
	RET

TEXT ·arriveAVX2(SB), NOSPLIT, $0-52
	MOVQ    newer+0(FP), R8
	MOVQ    due+8(FP), DI
	MOVQ    held+16(FP), SI
	MOVQ    n+24(FP), CX
	MOVL    sent+32(FP), AX
	SPREAD(X8, Y8)
	MOVL    now+36(FP), AX
	SPREAD(X9, Y9)
	SET_NEVER(Y10)
	VMOVDQA Y10, Y11      // next
	VPXOR   Y12, Y12, Y12 // minus those that are not due
	XORL    BX, BX

again:
	VMOVDQU   (DI)(BX*4), Y0
	VPCMPGTD  Y9, Y0, Y1 // not due
	VPADDD    Y1, Y12, Y12
	VPANDN    Y10, Y1, Y2
	VPOR      Y2, Y0, Y0
	VMOVDQU   Y0, (DI)(BX*4)
	VPMINSD   Y0, Y11, Y11
	VPANDN    Y8, Y1, Y2 // sent where it is due, and else 0
	VMOVDQU   (SI)(BX*4), Y3
	VPCMPGTD  Y3, Y2, Y4
	VPMAXSD   Y2, Y3, Y3
	VMOVDQU   Y3, (SI)(BX*4)
	VMOVMSKPS Y4, AX
	PUT_SET
	REPEAT_UNTIL_DONE(again)

	FOLD(VPADDD, X12, Y12)
	ADDL CX, AX
	MOVQ AX, arrived+40(FP)
	FOLD(VPMINSD, X11, Y11)
	MOVL AX, next+48(FP)
	VZEROUPPER
	RET

TEXT ·agesAVX2(SB), NOSPLIT, $0-60
	MOVQ  unchanged+0(FP), R8
	MOVQ  held+8(FP), SI
	MOVQ  before+16(FP), DI
	MOVQ  n+24(FP), CX
	MOVL  now+32(FP), AX
	SPREAD(X8, Y8)
	VPXOR Y10, Y10, Y10 // positive
	VPXOR Y11, Y11, Y11 // sum
	VPXOR Y12, Y12, Y12 // largest
	VPXOR Y15, Y15, Y15
	XORL  BX, BX

again:
	VMOVDQU   (SI)(BX*4), Y1
	VPCMPEQD  (DI)(BX*4), Y1, Y2
	VMOVMSKPS Y2, AX
	PUT_SET
	VPSUBD    Y1, Y8, Y1
	VPANDN    Y1, Y2, Y1
	VPMAXSD   Y1, Y12, Y12
	VPCMPGTD  Y15, Y1, Y2
	VPSUBD    Y2, Y10, Y10
	ADD_WIDE(Y1, Y11)
	REPEAT_UNTIL_DONE(again)

	FOLD(VPADDD, X10, Y10)
	MOVQ AX, positive+40(FP)
	FOLD_WIDE(X11, Y11)
	MOVQ AX, sum+48(FP)
	FOLD(VPMAXSD, X12, Y12)
	MOVL AX, largest+56(FP)
	VZEROUPPER
	RET

// KEEP_LARGER takes four numbers of the row in Y8 where they are larger than best, or that is NaN.
#define KEEP_LARGER(offset, best, rows) \
	VMOVUPD   offset(SI)(AX*8), Y0 \
	VCMPPD    $0x1E, best, Y0, Y1  \
	VCMPPD    $3, best, best, Y2   \
	VORPD     Y2, Y1, Y1           \
	VBLENDVPD Y1, Y0, best, best   \
	VBLENDVPD Y1, Y8, rows, rows

TEXT ·largestAVX2(SB), NOSPLIT, $0-40
	MOVQ     rows+0(FP), DI
	MOVQ     matrix+8(FP), SI
	MOVQ     n+16(FP), CX
	MOVQ     width+32(FP), R9
	VPCMPEQD Y15, Y15, Y15 // −1, and NaN
	XORL     BX, BX

again:
	VMOVDQA Y15, Y4
	VMOVDQA Y15, Y5
	VPXOR   Y8, Y8, Y8
	MOVQ    BX, AX
	MOVQ    height+24(FP), R10

row:
	KEEP_LARGER(0, Y4, Y6)
	KEEP_LARGER(32, Y5, Y7)
	VPSUBQ Y15, Y8, Y8
	ADDQ   R9, AX
	DECQ   R10
	JNZ    row

	VMOVDQU Y6, (DI)(BX*8)
	VMOVDQU Y7, 32(DI)(BX*8)
	REPEAT_UNTIL_DONE(again)
	VZEROUPPER
	RET

// A small whole number put in the last bits of 2⁵², which is in Y11, adds to it.
#define ADD_LEVELS(offset, word, shifts) \
	VPBROADCASTQ word, Y0                 \
	VPSRLVQ      shifts, Y0, Y0           \
	VPAND        Y10, Y0, Y0              \
	VPOR         Y11, Y0, Y0              \
	VSUBPD       Y11, Y0, Y0              \
	VSUBPD       Y12, Y0, Y0              \
	VMULPD       offset(SI)(BX*8), Y0, Y0 \
	VADDPD       offset(DI)(BX*8), Y0, Y0 \
	VMOVUPD      Y0, offset(DI)(BX*8)

TEXT ·addLevelsAVX2(SB), NOSPLIT, $0-64
	MOVQ         out+0(FP), DI
	MOVQ         steps+8(FP), SI
	MOVQ         packed+16(FP), R8
	MOVQ         bits+40(FP), CX
	MOVQ         CX, R9 // eight levels take so many bytes
	MOVL         $1, AX
	SHLQ         CX, AX
	DECQ         AX
	VMOVQ        AX, X10
	VPBROADCASTQ X10, Y10
	MOVQ         n+24(FP), CX
	MOVQ         shifts+32(FP), AX
	VMOVDQU      (AX), Y8
	VMOVDQU      32(AX), Y9
	MOVQ         second+48(FP), R10
	MOVQ         $0x4330000000000000, AX
	VMOVQ        AX, X11
	VPBROADCASTQ X11, Y11
	VBROADCASTSD centre+56(FP), Y12
	XORL         BX, BX

again:
	ADD_LEVELS(0, (R8), Y8)
	ADD_LEVELS(32, (R8)(R10*1), Y9)
	ADDQ R9, R8
	REPEAT_UNTIL_DONE(again)
	VZEROUPPER
	RET
