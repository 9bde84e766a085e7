package kernel

// These loops are unrolled by hand, as the compiler does not do it. Every product
// that is added stands in float64(…), which forbids fusing the two.

func addScaledPortable(out, x []float64, a float64, y []float64) {
	x, y = x[:len(out)], y[:len(out)]
	i := 0
	for ; i < len(out)-3; i += 4 {
		o, x, y := four(out, i), four(x, i), four(y, i)
		o[0] = x[0] + float64(a*y[0])
		o[1] = x[1] + float64(a*y[1])
		o[2] = x[2] + float64(a*y[2])
		o[3] = x[3] + float64(a*y[3])
	}
	for ; i < len(out); i++ {
		out[i] = x[i] + float64(a*y[i])
	}
}

// mixPortable takes the inputs four at a time, so out is loaded and stored once for four.
func mixPortable(out, weights []float64, in [][]float64) {
	first := weights[0]
	for i, v := range in[0][:len(out)] {
		out[i] = first * v
	}
	j := 1
	for ; j < len(weights)-3; j += 4 {
		addFourScaled(out, four(weights, j), (*[4][]float64)(in[j:]))
	}
	for ; j < len(weights); j++ {
		addScaledPortable(out, out, weights[j], in[j])
	}
}

func addFourScaled(out []float64, weights *[4]float64, in *[4][]float64) {
	wa, wb, wc, wd := weights[0], weights[1], weights[2], weights[3]
	a, b, c, d := in[0][:len(out)], in[1][:len(out)], in[2][:len(out)], in[3][:len(out)]
	for i := range out {
		out[i] = out[i] + float64(wa*a[i]) + float64(wb*b[i]) + float64(wc*c[i]) + float64(wd*d[i])
	}
}

func regressPortable(out, w, z, noise, target []float64, su, sv float64) {
	lanes, lane := len(noise), 0
	scaledError := func(sum, noise float64) float64 { return su * (float64(su*sum) - float64(sv*noise)) }
	for ; lane < lanes-3; lane += 4 {
		var e0, e1, e2, e3 float64
		for d, t := range target {
			w, z := four(w, d*lanes+lane), four(z, d*lanes+lane)
			e0 += float64(z[0] * (w[0] - t))
			e1 += float64(z[1] * (w[1] - t))
			e2 += float64(z[2] * (w[2] - t))
			e3 += float64(z[3] * (w[3] - t))
		}
		v := four(noise, lane)
		e0, e1, e2, e3 = scaledError(e0, v[0]), scaledError(e1, v[1]), scaledError(e2, v[2]), scaledError(e3, v[3])
		for d := range target {
			o, z := four(out, d*lanes+lane), four(z, d*lanes+lane)
			o[0], o[1], o[2], o[3] = z[0]*e0, z[1]*e1, z[2]*e2, z[3]*e3
		}
	}
	for ; lane < lanes; lane++ {
		e := 0.0
		for d, t := range target {
			e += float64(z[d*lanes+lane] * (w[d*lanes+lane] - t))
		}
		e = scaledError(e, noise[lane])
		for d := range target {
			out[d*lanes+lane] = z[d*lanes+lane] * e
		}
	}
}

func addSquaredDistancesPortable(sums *[Groups]float64, w, point []float64, lanes int) {
	if lanes < Groups {
		for lane := range lanes {
			sum := sums[lane]
			for d, p := range point {
				sum += square(w[d*lanes+lane] - p)
			}
			sums[lane] = sum
		}
		return
	}
	for d, p := range point {
		row := w[d*lanes : (d+1)*lanes]
		s0, s1, s2, s3, s4, s5, s6, s7 := sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6], sums[7]
		for ; len(row) >= Groups; row = row[Groups:] {
			s0 += square(row[0] - p)
			s1 += square(row[1] - p)
			s2 += square(row[2] - p)
			s3 += square(row[3] - p)
			s4 += square(row[4] - p)
			s5 += square(row[5] - p)
			s6 += square(row[6] - p)
			s7 += square(row[7] - p)
		}
		sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6], sums[7] = s0, s1, s2, s3, s4, s5, s6, s7
		for group, v := range row {
			sums[group] += square(v - p)
		}
	}
}

func innerProduct(a, b []float64) float64 {
	b = b[:len(a)]
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	i := 0
	for ; i <= len(a)-Groups; i += Groups {
		a, b := (*[Groups]float64)(a[i:i+Groups]), (*[Groups]float64)(b[i:i+Groups])
		s0 += float64(a[0] * b[0])
		s1 += float64(a[1] * b[1])
		s2 += float64(a[2] * b[2])
		s3 += float64(a[3] * b[3])
		s4 += float64(a[4] * b[4])
		s5 += float64(a[5] * b[5])
		s6 += float64(a[6] * b[6])
		s7 += float64(a[7] * b[7])
	}
	s := [Groups]float64{s0, s1, s2, s3, s4, s5, s6, s7}
	for group, v := range a[i:] {
		s[group] += float64(v * b[i+group])
	}
	return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
}

func square(v float64) float64 { return float64(v * v) }

// four checks the bounds of four numbers at once.
func four(v []float64, i int) *[4]float64 { return (*[4]float64)(v[i : i+4]) }
