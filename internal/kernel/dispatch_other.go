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

func copyOrdered(out, from []float64) { copyOrderedPortable(out, from) }

func exchange(matrix []float64, width int, pairs [][2]int32) { exchangePortable(matrix, width, pairs) }

func squaredDistances(out, a, b []float64, rows int) { squaredDistancesPortable(out, a, b, rows) }

func addDifferences(out, factors, a, b []float64, rows int) {
	addDifferencesPortable(out, factors, a, b, rows)
}
