//go:build !amd64 || purego

package kernel

func addScaled(out, x []float64, a float64, y []float64) { addScaledPortable(out, x, a, y) }

func mix(out, weights []float64, in [][]float64) { mixPortable(out, weights, in) }

func regress(out, w, z, noise, target []float64, su, sv float64) {
	regressPortable(out, w, z, noise, target, su, sv)
}

func addSquaredDistances(sums *[Groups]float64, w, point []float64, lanes int) {
	addSquaredDistancesPortable(sums, w, point, lanes)
}

func tileShape() (height, width int) { return maxTile, maxTile }

func tileProducts(sums *[maxTile * maxTile]float64, x, y [][]float64, n int) {
	tileProductsPortable(sums, x, y, n)
}

func multiplyStrip(s *strip) { multiplyStripPortable(s) }
