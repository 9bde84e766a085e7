package random

const (
	philoxMul0  = 0xD2511F53
	philoxMul1  = 0xCD9E8D57
	philoxStep0 = 0x9E3779B9
	philoxStep1 = 0xBB67AE85

	blockWords = 4
)

// block returns four words of k's sequence. The seven rounds are written out
// because the compiler unrolls no loop.
func (k Key) block(index uint32) (x0, x1, x2, x3 uint32) {
	x0, x1, x2, x3, k0, k1 := philoxRound(index, uint32(k.place), uint32(k.place>>32), k.round, uint32(k.hash), uint32(k.hash>>32))
	x0, x1, x2, x3, k0, k1 = philoxRound(x0, x1, x2, x3, k0, k1)
	x0, x1, x2, x3, k0, k1 = philoxRound(x0, x1, x2, x3, k0, k1)
	x0, x1, x2, x3, k0, k1 = philoxRound(x0, x1, x2, x3, k0, k1)
	x0, x1, x2, x3, k0, k1 = philoxRound(x0, x1, x2, x3, k0, k1)
	x0, x1, x2, x3, k0, k1 = philoxRound(x0, x1, x2, x3, k0, k1)
	x0, x1, x2, x3, _, _ = philoxRound(x0, x1, x2, x3, k0, k1)
	return x0, x1, x2, x3
}

func philoxRound(x0, x1, x2, x3, k0, k1 uint32) (y0, y1, y2, y3, next0, next1 uint32) {
	p0, p1 := uint64(x0)*philoxMul0, uint64(x2)*philoxMul1
	return uint32(p1>>32) ^ (x1 ^ k0), uint32(p1), uint32(p0>>32) ^ (x3 ^ k1), uint32(p0), k0 + philoxStep0, k1 + philoxStep1
}

func uniformsPortable(out []float64, k Key, firstBlock uint32) {
	for index := firstBlock; len(out) > 0; index++ {
		w0, w1, w2, w3 := k.block(index)
		if len(out) < blockWords {
			words := [...]uint32{w0, w1, w2}
			for i := range out {
				out[i] = uniform(words[i])
			}
			return
		}
		out[0], out[1], out[2], out[3] = uniform(w0), uniform(w1), uniform(w2), uniform(w3)
		out = out[blockWords:]
	}
}

func uniform(word uint32) float64 {
	return (float64(word) + 0.5) * 0x1p-32
}
