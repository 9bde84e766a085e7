//go:build !purego

package kernel

import "github.com/psimesh/psimesh/internal/kernel/isa"

func addScaled(out, x []float64, a float64, y []float64) {
	switch instructions {
	case isa.AVX512:
		addScaledAVX512(out, x, a, y)
	case isa.AVX2:
		addScaledAVX2(out, x, a, y)
	default:
		addScaledPortable(out, x, a, y)
	}
}

func mix(out, weights []float64, in [][]float64) {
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
	switch instructions {
	case isa.AVX512:
		regressAVX512(out, w, z, noise, target, su, sv)
	case isa.AVX2:
		regressAVX2(out, w, z, noise, target, su, sv)
	default:
		regressPortable(out, w, z, noise, target, su, sv)
	}
}

func addSquaredDistances(sums *[Groups]float64, w, point []float64, lanes int) {
	switch instructions {
	case isa.AVX512:
		addSquaredDistancesAVX512(sums, w, point, lanes)
	case isa.AVX2:
		addSquaredDistancesAVX2(sums, w, point, lanes)
	default:
		addSquaredDistancesPortable(sums, w, point, lanes)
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

func tileShape() (height, width int) {
	if instructions == isa.AVX2 {
		return 2, 3 // all that 16 registers hold
	}
	return maxTile, maxTile
}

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
func addSquaredDistancesAVX512(sums *[Groups]float64, w, point []float64, lanes int)

//go:noescape
func tileProductsAVX2(sums *[maxTile * maxTile]float64, x, y [][]float64, n int)

//go:noescape
func tileProductsAVX512(sums *[maxTile * maxTile]float64, x, y [][]float64, n int)
