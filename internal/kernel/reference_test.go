package kernel

// The plainest statement of each kernel. Every faster form must give its bits.

func referenceAddScaled(out, x []float64, a float64, y []float64) {
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		out[i] = x[i] + float64(a*y[i])
	}
}

func referenceMix(out, weights []float64, in [][]float64) {
	for i := range out {
		sum := float64(weights[0] * in[0][i])
		for j := 1; j < len(weights); j++ {
			sum += float64(weights[j] * in[j][i])
		}
		out[i] = sum
	}
}

func referenceRegress(out, w, z, noise, target []float64, su, sv float64) {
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

func referenceAddSquaredDistances(sums *[Groups]float64, w, point []float64, lanes int) {
	for d, p := range point {
		for lane, v := range w[d*lanes : (d+1)*lanes] {
			sums[lane%Groups] += float64((v - p) * (v - p))
		}
	}
}

func referenceAddProducts(out []float64, x, y [][]float64) {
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
