package recorded

import (
	"math"

	"github.com/psimesh/psimesh/internal/linalg"
)

// SeekStimulus notes whether something moves the runs of a batch alike. Such a stimulus passes for a link
// if it reaches one series before another. It is not removed: its size may vary from run to run, and
// where runs relax from like starts, their mean is much of what shows the links.
func (e *Evidence) SeekStimulus(runs []Run) { e.Stimulus = e.Stimulus || moveAlike(runs) }

// moveAlike reports whether, in some series, the runs agree at each time by more than chance.
func moveAlike(runs []Run) bool {
	const sure = 4
	if len(runs) < 2 {
		return false
	}
	trends := map[int]basis{}
	rests := make([][]float64, len(runs))
	for r, run := range runs {
		rests[r] = make([]float64, run.rows())
		if trends[run.rows()] == nil {
			trends[run.rows()] = straightLines(run.rows())
		}
	}
	for i := range runs[0] {
		for r, run := range runs {
			trends[run.rows()].residual(rests[r], run[i], missingRows(run[i]))
			// What is left of a straight line is rounding error.
			if linalg.Dot(rests[r], rests[r]) < 1e-24*linalg.Dot(run[i], run[i]) {
				clear(rests[r])
			}
		}
		if agreement(rests) > sure {
			return true
		}
	}
	return false
}

// agreement returns the deviate of the products, between runs, of what is new at each time.
func agreement(xs [][]float64) float64 {
	var cross, power float64
	longest := 0
	for _, x := range xs {
		cross += linalg.Dot(x[1:], x[:len(x)-1])
		power += linalg.Dot(x, x)
		longest = max(longest, len(x))
	}
	if power == 0 {
		return 0
	}
	memory, unit := cross/power, 1/math.Sqrt(power)
	moments := make([]struct{ sum, squares, fourths float64 }, longest)
	for _, x := range xs {
		for t := 1; t < len(x); t++ {
			innovation, m := unit*(x[t]-memory*x[t-1]), &moments[t]
			m.sum += innovation
			m.squares += innovation * innovation
			m.fourths += innovation * innovation * innovation * innovation
		}
	}
	var products, variance float64
	for _, m := range moments {
		products += m.sum*m.sum - m.squares
		variance += 2 * (m.squares*m.squares - m.fourths)
	}
	if variance <= 0 {
		return 0
	}
	return products / math.Sqrt(variance)
}
