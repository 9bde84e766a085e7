package random

import "math"

// Normals fills out with the sequence's first standard normal numbers.
//
// They come from the Box–Muller transform in single precision, with its own
// polynomials so that every machine gets the same bits. Each has 24 significant
// bits, and none is beyond ±6.7.
func (k Key) Normals(out []float64) {
	for i := 0; i < len(out); i += 4 {
		words := k.block(uint32(i / 4))
		var four [4]float64
		four[0], four[1] = boxMuller(words[0], words[1])
		four[2], four[3] = boxMuller(words[2], words[3])
		copy(out[i:], four[:])
	}
}

func boxMuller(radial, angular uint32) (x, y float64) {
	radius := float32(math.Sqrt(float64(-2 * logUniform(radial))))

	// The angle spans a quarter turn, and the two lowest bits choose which.
	angle := float32(int32(angular&^3)) * (math.Pi / 4 * 0x1p-31)
	a2 := angle * angle
	sin := angle * horner(a2, sinTerms[:])
	cos := horner(a2, cosTerms[:])
	if angular&1 != 0 {
		cos = -cos
	}
	if angular&2 != 0 {
		sin, cos = cos, sin
	}
	return float64(radius * cos), float64(radius * sin)
}

// logUniform returns ln u for the u in (0, 1] that word stands for.
func logUniform(word uint32) float32 {
	const sqrtHalfBits = 0x3F3504F3
	bits := math.Float32bits(float32(int32(word>>1)) + 0.5)
	exponent := int32(bits-sqrtHalfBits) >> 23
	mantissa := math.Float32frombits(bits - uint32(exponent<<23)) // in [√½, √2)
	s := (mantissa - 1) / (mantissa + 1)
	return float32(float32(exponent-31)*math.Ln2) + float32(s*horner(s*s, logTerms[:]))
}

// Taylor series, highest power first: sin(a)/a and cos(a) in a², and
// ln((1+s)/(1−s))/s in s².
var (
	sinTerms = [...]float32{1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1}
	cosTerms = [...]float32{1.0 / 40320, -1.0 / 720, 1.0 / 24, -1.0 / 2, 1}
	logTerms = [...]float32{2.0 / 7, 2.0 / 5, 2.0 / 3, 2}
)

func horner(x float32, terms []float32) float32 {
	sum := terms[0]
	for _, term := range terms[1:] {
		sum = float32(sum*x) + term
	}
	return sum
}
