package kernel

import "math"

// Strided is a matrix whose entry (i, j) is V[i*Down+j*Across].
type Strided struct {
	V                           []float64
	Rows, Columns, Down, Across int
}

// ByRows returns the matrix that v holds row by row.
func ByRows(v []float64, rows, columns int) Strided {
	return Strided{V: v, Rows: rows, Columns: columns, Down: columns, Across: 1}
}

// Transposed shares memory with a.
func (a Strided) Transposed() Strided {
	return Strided{V: a.V, Rows: a.Columns, Columns: a.Rows, Down: a.Across, Across: a.Down}
}

// stripRows is how many rows of the product are summed together in registers.
const stripRows = 4

// Multiply sets out to a·b or, with add, adds that to it. Both out and b have
// rows of the given width, and a is not empty.
//
// Each entry is one chain of fused multiply-adds, in the order of a's columns.
// Those round once by definition, so the bits are still the same on every machine.
func Multiply(out []float64, a Strided, b []float64, width int, add bool) {
	if min(a.Rows, a.Columns, width) < 1 || min(a.Down, a.Across) < 0 {
		panic(tooShort)
	}
	needRows(len(out), a.Rows, width)
	needRows(len(b), a.Columns, width)
	need(a.V, (a.Rows-1)*a.Down+(a.Columns-1)*a.Across+1)

	// So many rows of b stay in the first cache while all of out passes.
	const cachedNumbers, leastDepth = 4096, 32
	block := max(cachedNumbers/width, leastDepth)
	for from := 0; from < a.Columns; from += block {
		s := strip{b: b[from*width:], width: width, depth: min(block, a.Columns-from), across: a.Across, add: add || from > 0}
		for row := 0; row < a.Rows; {
			s.out = out[row*width:]
			s.a = a.V[row*a.Down+from*a.Across:]
			if row+stripRows <= a.Rows {
				s.outDown, s.down = width, a.Down
				row += stripRows
			} else { // one row, four times over
				s.outDown, s.down = 0, 0
				row++
			}
			multiplyStrip(&s)
		}
	}
}

// strip is the operands of stripRows rows of a product.
type strip struct {
	out, a, b                           []float64
	width, depth, outDown, down, across int
	add                                 bool
}

func multiplyStripPortable(s *strip) {
	for row := 0; row < stripRows && (row == 0 || s.outDown > 0); row++ {
		out := s.out[row*s.outDown:][:s.width]
		if !s.add {
			clear(out)
		}
		for k := range s.depth {
			factor := s.a[row*s.down+k*s.across]
			for j, v := range s.b[k*s.width:][:len(out)] {
				out[j] = math.FMA(factor, v, out[j])
			}
		}
	}
}
