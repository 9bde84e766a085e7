package kernel

// maxTile bounds the sides of a tile: a block of inner products that are summed
// together in registers, so that each number loaded serves several of them.
const maxTile = 4

// addProducts covers out with tiles.
func addProducts(out []float64, x, y [][]float64) {
	n := len(x[0])
	symmetric := len(x) == len(y) && &x[0] == &y[0]
	height, width := tileShape()
	var sums [maxTile * maxTile]float64
	for top := 0; top < len(x); top += height {
		rows := x[top:min(top+height, len(x))]
		start := 0
		if symmetric {
			start = top
		}
		for left := start; left < len(y); left += width {
			columns := y[left:min(left+width, len(y))]
			tileProducts(&sums, rows, columns, n)
			for i := range rows {
				row := out[(top+i)*len(y)+left:][:len(columns)]
				for j, sum := range sums[i*width:][:len(row)] {
					row[j] += sum
					// The rows below will start to the right of this tile's mirror image.
					if symmetric && left+j >= top+height {
						out[(left+j)*len(y)+top+i] += sum
					}
				}
			}
		}
	}
}

// tileProductsPortable fills a tile of maxTile × maxTile, one product at a time.
func tileProductsPortable(sums *[maxTile * maxTile]float64, x, y [][]float64, n int) {
	for i, a := range x {
		for j, b := range y {
			sums[i*maxTile+j] = innerProduct(a[:n], b)
		}
	}
}
