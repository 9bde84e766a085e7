//go:build !purego

package kernel

import "github.com/psimesh/psimesh/internal/kernel/isa"

// Fewer numbers than this were most likely just stored one by one, or are about to be read so, and a vector would wait for the cache.
const fewestInVector = 8

func addScaled(out, x []float64, a float64, y []float64) {
	switch {
	case len(out) < fewestInVector:
		addScaledPortable(out, x, a, y)
	case instructions == isa.AVX512:
		addScaledAVX512(out, x, a, y)
	case instructions == isa.AVX2:
		addScaledAVX2(out, x, a, y)
	default:
		addScaledPortable(out, x, a, y)
	}
}

// mix takes many long inputs in several passes, because the prefetcher follows
// only so many at once. A later pass starts from 1·out, which is exact.
func mix(out, weights []float64, in [][]float64) {
	const longInput, mostPerPass = 512, 10
	if len(out) < longInput || len(in) <= mostPerPass || instructions == isa.Portable {
		mixPass(out, weights, in)
		return
	}
	passes := (len(in) + mostPerPass - 1) / mostPerPass
	size := (len(in) + passes - 1) / passes
	mixPass(out, weights[:size], in[:size])
	passWeights, passIn := [1 + mostPerPass]float64{1}, [1 + mostPerPass][]float64{out}
	for j := size; j < len(in); j += size {
		n := min(size, len(in)-j)
		for i := range n { // copy would make the inputs escape to the heap
			passWeights[1+i], passIn[1+i] = weights[j+i], in[j+i]
		}
		mixPass(out, passWeights[:1+n], passIn[:1+n])
	}
}

func mixPass(out, weights []float64, in [][]float64) {
	switch instructions {
	case isa.AVX512:
		mixAVX512(out, weights, in)
	case isa.AVX2:
		mixAVX2(out, weights, in)
	default:
		mixPortable(out, weights, in)
	}
}

func regress(out, w, z, noise, target []float64, su, sv float64) {
	switch {
	case instructions == isa.Portable || len(noise) == 1: // one lane gains nothing from a vector
		regressPortable(out, w, z, noise, target, su, sv)
	case instructions == isa.AVX2:
		regressAVX2(out, w, z, noise, target, su, sv)
	default:
		regressAVX512(out, w, z, noise, target, su, sv)
	}
}

func addSquaredDistances(sums *[Groups]float64, w, point []float64, lanes int) {
	if instructions == isa.Portable || lanes == 1 {
		addSquaredDistancesPortable(sums, w, point, lanes)
	} else {
		addSquaredDistancesAVX2(sums, w, point, lanes) // each sum waits on itself, so wider is no faster
	}
}

func tileProducts(sums *[maxTile * maxTile]float64, x, y [][]float64, n int) {
	switch instructions {
	case isa.AVX512:
		tileProductsAVX512(sums, x, y, n)
	case isa.AVX2:
		tileProductsAVX2(sums, x, y, n)
	default:
		tileProductsPortable(sums, x, y, n)
	}
}

func multiplyStrip(s *strip) {
	switch instructions {
	case isa.AVX512:
		multiplyStripAVX512(s)
	case isa.AVX2:
		multiplyStripAVX2(s)
	default:
		multiplyStripPortable(s)
	}
}

func copyOrdered(out, from []float64) {
	switch instructions {
	case isa.Portable:
		copyOrderedPortable(out, from)
	case isa.AVX2:
		copyOrderedAVX2(out, from)
	default:
		copyOrderedAVX512(out, from)
	}
}

func exchange(matrix []float64, width int, pairs [][2]int32) {
	switch {
	case instructions == isa.Portable || width < 4: // a masked store delays the next load
		exchangePortable(matrix, width, pairs)
	case instructions == isa.AVX2:
		exchangeAVX2(matrix, width, pairs)
	default:
		exchangeAVX512(matrix, width, pairs)
	}
}

func squaredDistances(out, a, b []float64, rows int) {
	switch {
	case instructions == isa.Portable || len(out) == 1:
		squaredDistancesPortable(out, a, b, rows)
	case instructions == isa.AVX2:
		squaredDistancesAVX2(out, a, b, rows)
	default:
		squaredDistancesAVX512(out, a, b, rows)
	}
}

func addDifferences(out, factors, a, b []float64, rows int) {
	switch {
	case instructions == isa.Portable || len(factors) == 1:
		addDifferencesPortable(out, factors, a, b, rows)
	case instructions == isa.AVX2:
		addDifferencesAVX2(out, factors, a, b, rows)
	default:
		addDifferencesAVX512(out, factors, a, b, rows)
	}
}

func tileShape() (height, width int) {
	if instructions == isa.AVX2 {
		return 2, 3 // all that 16 registers hold
	}
	return maxTile, maxTile
}

// The assembly needs at least one input, row or vector, and checks no length.

//go:noescape
func addScaledAVX2(out, x []float64, a float64, y []float64)

//go:noescape
func addScaledAVX512(out, x []float64, a float64, y []float64)

//go:noescape
func mixAVX2(out, weights []float64, in [][]float64)

//go:noescape
func mixAVX512(out, weights []float64, in [][]float64)

//go:noescape
func regressAVX2(out, w, z, noise, target []float64, su, sv float64)

//go:noescape
func regressAVX512(out, w, z, noise, target []float64, su, sv float64)

//go:noescape
func addSquaredDistancesAVX2(sums *[Groups]float64, w, point []float64, lanes int)

//go:noescape
func tileProductsAVX2(sums *[maxTile * maxTile]float64, x, y [][]float64, n int)

//go:noescape
func tileProductsAVX512(sums *[maxTile * maxTile]float64, x, y [][]float64, n int)

//go:noescape
func multiplyStripAVX2(s *strip)

//go:noescape
func multiplyStripAVX512(s *strip)

//go:noescape
func copyOrderedAVX2(out, from []float64)

//go:noescape
func copyOrderedAVX512(out, from []float64)

//go:noescape
func exchangeAVX2(matrix []float64, width int, pairs [][2]int32)

//go:noescape
func exchangeAVX512(matrix []float64, width int, pairs [][2]int32)

//go:noescape
func squaredDistancesAVX2(out, a, b []float64, rows int)

//go:noescape
func squaredDistancesAVX512(out, a, b []float64, rows int)

//go:noescape
func addDifferencesAVX2(out, factors, a, b []float64, rows int)

//go:noescape
func addDifferencesAVX512(out, factors, a, b []float64, rows int)
