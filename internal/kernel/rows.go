package kernel

import "encoding/binary"

// SquaredDistances writes Σ_d (a_d − b_d)² for each of len(out) lanes. The slices a and b hold rows of lanes.
func SquaredDistances(out, a, b []float64) {
	need(b, len(a))
	if len(out) == 0 || len(a) < len(out) {
		clear(out)
		return
	}
	squaredDistances(out, a, b, len(a)/len(out))
}

func squaredDistancesPortable(out, a, b []float64, rows int) {
	clear(out)
	for d := range rows {
		a, b := a[d*len(out):][:len(out)], b[d*len(out):][:len(out)]
		for lane := range out {
			out[lane] += square(a[lane] - b[lane])
		}
	}
}

// AddDifferences adds factor·(a − b) to out, with a factor for each lane. The other slices hold rows of lanes.
func AddDifferences(out, factors, a, b []float64) {
	need(a, len(out))
	need(b, len(out))
	if len(factors) > 0 && len(out) >= len(factors) {
		addDifferences(out, factors, a, b, len(out)/len(factors))
	}
}

func addDifferencesPortable(out, factors, a, b []float64, rows int) {
	n := len(factors)
	for d := range rows {
		out, a, b := out[d*n:][:n], a[d*n:][:n], b[d*n:][:n]
		for lane, factor := range factors {
			out[lane] += float64(factor * (a[lane] - b[lane]))
		}
	}
}

// AddLevels adds (level − centre)·step to each number of out. The levels are whole numbers
// of up to 16 bits, which are packed lowest bit first, from the given bit of packed on.
func AddLevels(out, steps []float64, packed []byte, from, bits uint, centre float64) {
	need(steps, len(out))
	need(packed, int(from+uint(len(out))*bits+7)/8)
	i := addLevels(out, steps, packed, from, bits, centre)
	mask, word, left := uint64(1)<<bits-1, uint64(0), uint(0)
	for bit := from + uint(i)*bits; i < len(out); i++ {
		if left < bits {
			word, left = BitsAt(packed, bit), 57
		}
		out[i] += float64((float64(int64(word&mask)) - centre) * steps[i])
		word, left, bit = word>>(bits&63), left-bits, bit+bits
	}
}

// BitsAt returns the data from a bit on: at least 57 bits, or up to its end.
func BitsAt(data []byte, bit uint) uint64 {
	data = data[bit/8:]
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data) >> (bit % 8)
	}
	var tail [8]byte
	copy(tail[:], data)
	return binary.LittleEndian.Uint64(tail[:]) >> (bit % 8)
}
