package recorded

import "math"

// cleanShort removes a mean and a trend that the runs share. It gives each run
// its own mean only if some series needs it, and reports that, since a mean
// fitted to a few rows biases the weights however many runs there are.
func cleanShort(runs []Run) (ownMeans bool) {
	bySeries := make([][][]float64, len(runs[0]))
	for i := range bySeries {
		for _, run := range runs {
			bySeries[i] = append(bySeries[i], run[i])
		}
		centre(bySeries[i]...)
		ownMeans = ownMeans || levelsDiffer(bySeries[i])
	}
	for _, xs := range bySeries {
		if ownMeans {
			for _, x := range xs {
				centre(x)
			}
		}
		var along, square float64
		eachValue(xs, func(x *float64, time float64) {
			along += *x * time
			square += time * time
		})
		if square > 0 {
			eachValue(xs, func(x *float64, time float64) { *x -= along / square * time })
		}
	}
	return ownMeans
}

// eachValue visits the values that are present, with their times from the middle of their runs.
func eachValue(xs [][]float64, visit func(x *float64, time float64)) {
	for _, x := range xs {
		for t := range x {
			if !math.IsNaN(x[t]) {
				visit(&x[t], float64(t)-float64(len(x)-1)/2)
			}
		}
	}
}

// levelsDiffer reports whether a constant for each run improves a series'
// regression on its last value by more than chance would.
func levelsDiffer(xs [][]float64) bool {
	type squares struct{ now, cross, before float64 }
	var pooled, within squares
	var runs, rows float64
	for _, x := range xs {
		var now, before, count float64
		for t := 1; t < len(x); t++ {
			if !math.IsNaN(x[t] + x[t-1]) {
				now += x[t]
				before += x[t-1]
				count++
				pooled.now += x[t] * x[t]
				pooled.cross += x[t] * x[t-1]
				pooled.before += x[t-1] * x[t-1]
			}
		}
		if count > 0 {
			within.now -= now * now / count
			within.cross -= now * before / count
			within.before -= before * before / count
			runs++
			rows += count
		}
	}
	within = squares{pooled.now + within.now, pooled.cross + within.cross, pooled.before + within.before}
	left := func(s squares) float64 { return s.now - s.cross*s.cross/s.before }
	gain := (left(pooled)/left(within) - 1) * (rows - runs) / runs
	// By chance a constant gains 1 for white noise, and about 3 for a random walk.
	memory := pooled.cross / pooled.before
	return gain > (1.5+3*memory*memory)*(1+5*math.Sqrt(2/runs))
}
