package recorded

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// volatilityScales returns a scale for each row that undoes a loudness which the series share
// and which lasts, or nil if there is none. A row's scale follows from earlier rows alone.
func (a *autoregression) volatilityScales(scratch *Scratch) []float64 {
	const lasting, memory, floor = 0.3, 0.6, 0.02
	defer scratch.release(scratch.lent)
	volatility := scratch.vector(len(a.residuals[0]))
	clear(volatility)
	for i, residuals := range a.residuals {
		if noise := a.noise(i, i); noise > 0 {
			unit := 1 / (noise * float64(a.n))
			for row, e := range residuals[:len(volatility)] {
				volatility[row] += e * e * unit
			}
		}
	}
	logs := scratch.vector(len(volatility))[:0]
	for _, l := range volatility {
		if l > 0 {
			logs = append(logs, math.Log(l+floor))
		}
	}
	if len(logs) < longRun || !(stat.Correlation(logs[1:], logs[:len(logs)-1], nil) > lasting) {
		return nil
	}
	scales, level := make([]float64, len(volatility)), 1.0
	for row, l := range volatility {
		scales[row] = 1 / math.Sqrt(level+floor)
		if l > 0 {
			level = memory*level + (1-memory)*l
		}
	}
	return scales
}
