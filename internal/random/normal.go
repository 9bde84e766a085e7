package random

import "math"

// Taylor coefficients, named by their power: of sin a, of cos a, and of
// −2·ln((1+s)/(1−s)).
const (
	sin3, sin5, sin7, sin9 = -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880
	cos2, cos4, cos6, cos8 = -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320
	log1, log3, log5, log7 = -4.0, -4.0 / 3, -4.0 / 5, -4.0 / 7
)

const (
	logOctave = -2 * math.Ln2
	angleStep = math.Pi / 4 * 0x1p-31

	// Bit patterns of float32s.
	fractionBits = 23
	fractionMask = 1<<fractionBits - 1
	sqrtHalfBits = 0x3F3504F3
	octaveOrigin = sqrtHalfBits + 31<<fractionBits // √½·2³¹
)

// normalsPortable works on a batch in short passes, whose turns the processor
// can overlap; a single pass would wait on one long chain of results.
func normalsPortable(out []float64, k Key, firstBlock uint32) {
	const batch = 32 // pairs
	var radial, angular [batch]uint32
	var radii [batch]float32
	for index := firstBlock; len(out) > 0; {
		n := min(len(out), 2*batch)
		pairs := (n + 1) / 2
		for i := 0; i < pairs; i += 2 {
			radial[i], angular[i], radial[i+1], angular[i+1] = k.block(index)
			index++
		}
		setRadii(radii[:pairs], radial[:pairs])
		setPoints(out[:n], radii[:pairs], angular[:pairs])
		out = out[n:]
	}
}

// setRadii sets each radius to √(−2·ln u), for the u in (0, 1] that its word stands for.
func setRadii(radii []float32, words []uint32) {
	for i, word := range words[:len(radii)] {
		// u = m·2^octave, with m in [√½, √2).
		bits := math.Float32bits(float32(int32(word>>1))+0.5) - octaveOrigin
		octave := float32(int32(bits) >> fractionBits)
		m := math.Float32frombits(bits&fractionMask + sqrtHalfBits)

		s := (m - 1) / (m + 1)
		square := float32(octave*logOctave) + float32(s*cubic(s*s, log7, log5, log3, log1))
		radii[i] = float32(math.Sqrt(float64(square)))
	}
}

// setPoints writes x and y for each radius, at the angle that its word stands
// for. The last y is left out if out has no room for it.
func setPoints(out []float64, radii []float32, words []uint32) {
	for i, word := range words[:len(radii)] {
		// The angle spans a quarter turn, and the two lowest bits choose which.
		angle := float32(int32(word&^3)) * angleStep
		a2 := angle * angle
		sin := angle * (float32(cubic(a2, sin9, sin7, sin5, sin3)*a2) + 1)
		cos := float32(cubic(a2, cos8, cos6, cos4, cos2)*a2) + 1

		// A branch on a random bit would be mispredicted half the time.
		x, y := math.Float32bits(cos)^word<<31, math.Float32bits(sin)
		swap := (x ^ y) & -(word >> 1 & 1)
		out[2*i] = float64(radii[i] * math.Float32frombits(x^swap))
		if 2*i+1 < len(out) {
			out[2*i+1] = float64(radii[i] * math.Float32frombits(y^swap))
		}
	}
}

// cubic is Horner's rule. The conversions keep the products from being fused.
func cubic(x, c3, c2, c1, c0 float32) float32 {
	return float32((float32((float32(c3*x)+c2)*x)+c1)*x) + c0
}
