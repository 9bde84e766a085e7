package recorded

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// calmingScales returns a scale for each row that undoes a loudness which the series share
// and which lasts, or nil if there is none. A row's scale follows from earlier rows alone.
func (a *autoregression) calmingScales(scratch *Scratch) []float64 {
	const lasting, memory, quietest = 0.3, 0.6, 0.02
	defer scratch.release(scratch.lent)
	loudness := scratch.vector(len(a.residuals[0]))
	clear(loudness)
	for i, residuals := range a.residuals {
		if noise := a.noise(i, i); noise > 0 {
			unit := 1 / (noise * float64(a.n))
			for row, e := range residuals[:len(loudness)] {
				loudness[row] += e * e * unit
			}
		}
	}
	logs := scratch.vector(len(loudness))[:0]
	for _, l := range loudness {
		if l > 0 {
			logs = append(logs, math.Log(l+quietest))
		}
	}
	if len(logs) < longRun || !(stat.Correlation(logs[1:], logs[:len(logs)-1], nil) > lasting) {
		return nil
	}
	scales, level := make([]float64, len(loudness)), 1.0
	for row, l := range loudness {
		scales[row] = 1 / math.Sqrt(level+quietest)
		if l > 0 {
			level = memory*level + (1-memory)*l
		}
	}
	return scales
}
