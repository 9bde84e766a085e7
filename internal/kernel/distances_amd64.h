// The body of addSquaredDistances. The sums stay in registers for all the rows.
//
// SI points to the present row, and R10 to its coordinate of the point.

#define LOAD_SUMS(offset, sum, GET) GET(offset(DI), sum)
#define STORE_SUMS(offset, sum, GET) STORE(sum, offset(DI))

#define SQUARED_DISTANCE(offset, GET) \
	GET(offset(SI)(BX*8), V8) \
	VSUBPD V9, V8, V8         \
	VMULPD V8, V8, V8

#define ADD_DISTANCE(offset, sum, GET) \
	SQUARED_DISTANCE(offset, GET) \
	VADDPD V8, sum, sum

	MOVQ sums+0(FP), DI
	MOVQ w_base+8(FP), SI
	MOVQ point_base+32(FP), R10
	MOVQ point_len+40(FP), R11
	MOVQ lanes+56(FP), R9
	EACH_GROUP(LOAD_SUMS)

row:
	VBROADCASTSD (R10), V9
	MOVQ         R9, CX
	XORL         BX, BX
	REPEAT((8/LANES), EACH_GROUP(ADD_DISTANCE), groups, groupsDone)
	FINISH(ADD_SOME_GROUPS(SQUARED_DISTANCE))
	LEAQ         (SI)(R9*8), SI
	ADDQ         $8, R10
	DECQ         R11
	JNZ          row

	EACH_GROUP(STORE_SUMS)
	VZEROUPPER
	RET
