//go:build !purego

package random

// operandTable holds the assembly's constants, each repeated to fill an AVX2 register.
type operandTable struct {
	four, eight, mul0, mul1                  [8]uint32
	octaveOrigin, fractionMask, sqrtHalfBits [8]uint32
	angleMask                                [8]uint32
	half, one, logOctave, angleStep          [8]float32
	sin3, sin5, sin7, sin9                   [8]float32
	cos2, cos4, cos6, cos8                   [8]float32
	log1, log3, log5, log7                   [8]float32
	uniformBase, uniformOffset               [4]float64
}

var _ = &operands // Linters cannot see that the assembly reads it.

var operands = operandTable{
	four: words(4), eight: words(8), mul0: words(philoxMul0), mul1: words(philoxMul1),
	octaveOrigin: words(octaveOrigin), fractionMask: words(fractionMask), sqrtHalfBits: words(sqrtHalfBits),
	angleMask: words(^uint32(3)),
	half:      singles(0.5), one: singles(1), logOctave: singles(logOctave), angleStep: singles(angleStep),
	sin3: singles(sin3), sin5: singles(sin5), sin7: singles(sin7), sin9: singles(sin9),
	cos2: singles(cos2), cos4: singles(cos4), cos6: singles(cos6), cos8: singles(cos8),
	log1: singles(log1), log3: singles(log3), log5: singles(log5), log7: singles(log7),
	uniformBase: doubles(0x1p20), uniformOffset: doubles(0x1p20 - 0x1p-33),
}

func words(v uint32) [8]uint32     { return [...]uint32{v, v, v, v, v, v, v, v} }
func singles(v float32) [8]float32 { return [...]float32{v, v, v, v, v, v, v, v} }
func doubles(v float64) [4]float64 { return [...]float64{v, v, v, v} }
