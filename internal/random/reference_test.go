package random

import "math"

// The plainest statement of the generator. Every faster form must give its bits.

func referenceWords(k Key, n int) []uint32 {
	var words []uint32
	for index := uint32(0); len(words) < n; index++ {
		x0, x1, x2, x3 := index, uint32(k.place), uint32(k.place>>32), k.round
		k0, k1 := uint32(k.hash), uint32(k.hash>>32)
		for range 7 {
			p0, p1 := uint64(x0)*0xD2511F53, uint64(x2)*0xCD9E8D57
			x0, x1, x2, x3 = uint32(p1>>32)^x1^k0, uint32(p1), uint32(p0>>32)^x3^k1, uint32(p0)
			k0, k1 = k0+0x9E3779B9, k1+0xBB67AE85
		}
		words = append(words, x0, x1, x2, x3)
	}
	return words
}

func referenceUniforms(k Key, n int) []float64 {
	out := make([]float64, n)
	for i, word := range referenceWords(k, n)[:n] {
		out[i] = (float64(word) + 0.5) / (1 << 32)
	}
	return out
}

func referenceNormals(k Key, n int) []float64 {
	words := referenceWords(k, n)
	out := make([]float64, len(words))
	for i := 0; i < n; i += 2 {
		out[i], out[i+1] = referenceBoxMuller(words[i], words[i+1])
	}
	return out[:n]
}

func referenceBoxMuller(radial, angular uint32) (x, y float64) {
	radius := float32(math.Sqrt(float64(-2 * referenceLog(radial))))
	angle := float32(int32(angular&^3)) * (math.Pi / 4 * 0x1p-31)
	sin := angle * horner(angle*angle, 1.0/362880, -1.0/5040, 1.0/120, -1.0/6, 1)
	cos := horner(angle*angle, 1.0/40320, -1.0/720, 1.0/24, -1.0/2, 1)
	if angular&1 != 0 {
		cos = -cos
	}
	if angular&2 != 0 {
		sin, cos = cos, sin
	}
	return float64(radius * cos), float64(radius * sin)
}

func referenceLog(word uint32) float32 {
	bits := math.Float32bits(float32(int32(word>>1)) + 0.5)
	exponent := int32(bits-0x3F3504F3) >> 23
	mantissa := math.Float32frombits(bits - uint32(exponent<<23))
	s := (mantissa - 1) / (mantissa + 1)
	return float32(float32(exponent-31)*math.Ln2) + float32(s*horner(s*s, 2.0/7, 2.0/5, 2.0/3, 2))
}

func horner(x float32, terms ...float32) float32 {
	sum := terms[0]
	for _, term := range terms[1:] {
		sum = float32(sum*x) + term
	}
	return sum
}
