// Package kernel holds the vector loops that a round spends its time in.
//
// Every kernel gives the same bits on every machine: sums run in a fixed order,
// and products are rounded before they are added, never fused.
package kernel

// Groups is how many interleaved partial sums the reductions keep.
const Groups = 8

// AddScaled sets out to x + a·y. Either may be out itself.
func AddScaled(out, x []float64, a float64, y []float64) {
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		out[i] = x[i] + float64(a*y[i])
	}
}

// Mix sets out to Σ_j weights[j]·in[j], summed in the order of j. There is at
// least one input, and out is none of them.
func Mix(out, weights []float64, in [][]float64) {
	for i := range out {
		sum := float64(weights[0] * in[0][i])
		for j := 1; j < len(weights); j++ {
			sum += float64(weights[j] * in[j][i])
		}
		out[i] = sum
	}
}

// Regress writes the gradient of a linear regression's squared error, for each
// of len(noise) lanes. With regressors u = su·z and the error
// e = Σ_d u_d (w_d − target_d) − sv·noise, out_d is u_d·e. The slices out, w and
// z hold len(target) rows of lanes.
func Regress(out, w, z, noise, target []float64, su, sv float64) {
	lanes := len(noise)
	for lane := range noise {
		sum := 0.0
		for d, t := range target {
			sum += float64(z[d*lanes+lane] * (w[d*lanes+lane] - t))
		}
		e := su * (float64(su*sum) - float64(sv*noise[lane]))
		for d := range target {
			out[d*lanes+lane] = z[d*lanes+lane] * e
		}
	}
}

// AddSquaredDistances adds (w_d − point_d)² of every lane to sums[lane%Groups],
// row by row. The slice w holds len(point) rows of lanes.
func AddSquaredDistances(sums *[Groups]float64, w, point []float64, lanes int) {
	for d, p := range point {
		for lane, v := range w[d*lanes : (d+1)*lanes] {
			sums[lane%Groups] += float64((v - p) * (v - p))
		}
	}
}

// AddProducts adds the inner product of x[i] and y[j] to out[i*len(y)+j].
// All the vectors have one length.
func AddProducts(out []float64, x, y [][]float64) {
	for i, a := range x {
		for j, b := range y {
			var s [Groups]float64
			for n, v := range a {
				s[n%Groups] += float64(v * b[n])
			}
			out[i*len(y)+j] += ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
		}
	}
}
