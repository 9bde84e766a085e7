// Package kernel holds the vector loops that a round spends its time in.
//
// Every kernel gives the same bits on every machine: sums run in a fixed order,
// and products are rounded before they are added, but for [Multiply]'s. Each has a
// portable loop and, on amd64, assembly that package isa chooses at run time.
// A kernel panics if a slice is too short.
package kernel

import "github.com/psimesh/psimesh/internal/kernel/isa"

// Groups is how many interleaved partial sums the reductions keep.
const Groups = 8

// instructions chooses the loops. Only tests change it.
var instructions = isa.Best()

// AddScaled sets out to x + a·y. Either may be out itself.
func AddScaled(out, x []float64, a float64, y []float64) {
	need(x, len(out))
	need(y, len(out))
	addScaled(out, x, a, y)
}

// Mix sets out to Σ_j weights[j]·in[j], summed in the order of j. There is at
// least one input, and out is none of them.
func Mix(out, weights []float64, in [][]float64) {
	if len(out) == 0 {
		return
	}
	_ = in[len(weights)-1] // there is a weight, and an input for each
	in = in[:len(weights)]
	needEach(in, len(out))
	mix(out, weights, in)
}

// MixFrames is Mix for inputs that lie in a table of frames. Input 1 + j begins offset bytes
// into table[places[chosen[j]]]. The first input is in[0], and the rest of in is working memory.
func MixFrames(out, weights []float64, in [][]float64, table [][]byte, places []int, chosen []int32, offset int) {
	if len(out) == 0 {
		return
	}
	in = in[:len(weights)]
	need(in[0], len(out))
	others, end := in[1:], offset+8*len(out)
	for j, i := range chosen[:len(others)] {
		others[j] = Floats(table[places[i]][offset:end])
	}
	mix(out, weights, in)
}

// Regress writes the gradient of a linear regression's squared error, for each
// of len(noise) lanes. With regressors u = su·z and the error
// e = Σ_d u_d (w_d − target_d) − sv·noise, out_d is u_d·e. The slices out, w and
// z hold len(target) rows of lanes.
func Regress(out, w, z, noise, target []float64, su, sv float64) {
	needRows(min(len(out), len(w), len(z)), len(target), len(noise))
	if len(target) > 0 {
		regress(out, w, z, noise, target, su, sv)
	}
}

// AddSquaredDistances adds (w_d − point_d)² of every lane to sums[lane%Groups],
// row by row. The slice w holds len(point) rows of lanes.
func AddSquaredDistances(sums *[Groups]float64, w, point []float64, lanes int) {
	needRows(len(w), len(point), lanes)
	if len(point) > 0 {
		addSquaredDistances(sums, w, point, lanes)
	}
}

// AddProducts adds the inner product of x[i] and y[j] to out[i*len(y)+j].
// All the vectors have one length. If x and y are the same slice, it does
// about half the work.
func AddProducts(out []float64, x, y [][]float64) {
	if len(x) == 0 || len(y) == 0 {
		return
	}
	needRows(len(out), len(x), len(y))
	needEach(x, len(x[0]))
	needEach(y, len(x[0]))
	addProducts(out, x, y)
}

// SquaredNorm returns Σ v².
func SquaredNorm(v []float64) (sum float64) {
	var sums [Groups]float64
	AddSquaredDistances(&sums, v, []float64{0}, len(v))
	for _, group := range sums {
		sum += group
	}
	return sum
}
