package estimate

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/psimesh/psimesh/internal/linalg"
)

// fewestCentred is the fewest trials of which one can be spared for their mean.
const fewestCentred = 4

// acrossTrials makes an estimator work on how each trial differs from the mean of all in
// its round. That removes whatever moves all trials alike, such as the readings that agents track.
func acrossTrials(inner *estimator) *estimator {
	e := *inner
	e.centred = true
	e.longLags = max(inner.lags, inner.longLags)
	e.examine = func(q *fitInput) *testedEstimate {
		centred := q.long()
		centred.CommonPath, centred.centred = false, true
		spent := float64(q.Trials) / float64(q.Trials-1)
		centred.inflations = convert(q.inflations, func(inflation float64) float64 { return spent * inflation })
		centred.long = func() *fitInput { return new(*centred) }
		return inner.examine(centred)
	}
	return &e
}

// centre sets out to the values of the taps that were heard, less their means over the trials.
func centre(out, values [][]float64, heard []bool, trials int) {
	for tap := range out {
		if !heard[tap] {
			continue
		}
		out[tap] = append(out[tap][:0], values[tap]...)
		for coordinate := range slices.Chunk(out[tap], trials) {
			// Equal trials must give exact zeros, or the rounding of their mean would pass for noise.
			floats.AddConst(-coordinate[0], coordinate)
			floats.AddConst(-linalg.Sum(coordinate)/float64(trials), coordinate)
		}
	}
}
