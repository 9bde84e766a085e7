// What the loops share. The file that includes this one defines the registers
// V0–V11, their size in LANES and BYTES, and the macros that deal with masks.
//
// A loop walks along its vectors in blocks of whole registers, the largest
// first, and ends with a masked register. BX counts the numbers done, and CX those left.

#define LOAD(from, v) VMOVUPD from, v
#define STORE(v, to) VMOVUPD v, to
#define CLEAR(v) VXORPD v, v, v

// ADD_PRODUCT adds a·b to sum. The product is rounded first, in t.
#define ADD_PRODUCT(a, b, t, sum) \
	VMULPD a, b, t \
	VADDPD t, sum, sum

// Each of these runs STEP(offset, register, GET, PUT) on the registers of a block.
#define MASKED(STEP) STEP(0, V0, LOAD_MASKED, STORE_MASKED)

#define ONE(STEP) STEP(0, V0, LOAD, STORE)

#define TWO(STEP) \
	ONE(STEP) \
	STEP(BYTES, V1, LOAD, STORE)

#define FOUR(STEP) \
	TWO(STEP)                        \
	STEP((2*BYTES), V2, LOAD, STORE) \
	STEP((3*BYTES), V3, LOAD, STORE)

#define EIGHT(STEP) \
	FOUR(STEP)                       \
	STEP((4*BYTES), V4, LOAD, STORE) \
	STEP((5*BYTES), V5, LOAD, STORE) \
	STEP((6*BYTES), V6, LOAD, STORE) \
	STEP((7*BYTES), V7, LOAD, STORE)

// REPEAT runs BLOCK for as long as the numbers left fill so many registers.
// The last two arguments name its labels.
#define REPEAT(registers, BLOCK, again, done) \
	CMPQ CX, $(registers*LANES) \
	JLT  done                   \
again:                          \
	BLOCK                       \
	ADDQ $(registers*LANES), BX \
	SUBQ $(registers*LANES), CX \
	CMPQ CX, $(registers*LANES) \
	JGE  again                  \
done:

// FINISH runs BLOCK under a mask if any numbers are left.
#define FINISH(BLOCK) \
	TESTQ CX, CX   \
	JZ    finished \
	SET_MASK(CX)   \
	BLOCK          \
finished:

// DOWN_ROWS runs BLOCK on each of R10 rows of R9 numbers, with AX as the block's index. It spoils R11.
#define DOWN_ROWS(BLOCK, row) \
	MOVQ BX, AX   \
	MOVQ R10, R11 \
row:              \
	BLOCK         \
	ADDQ R9, AX   \
	DECQ R11      \
	JNZ  row
