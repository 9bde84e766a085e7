package recorded

import (
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

// shiftFinder finds jumps of level in the series of one run.
type shiftFinder struct {
	// unexplained holds, for a step at each row, the squared length that the basis leaves of it.
	unexplained []float64
	// terms counts those of the basis that unexplained allows for.
	terms  int
	before []float64
}

// extend allows for the terms that the basis has gained.
func (f *shiftFinder) extend(b basis) {
	if f.terms == 0 {
		for t := range f.unexplained {
			f.unexplained[t] = float64(len(f.unexplained) - t)
		}
	}
	for _, term := range b[f.terms:] {
		sum := 0.0
		for t := len(term) - 1; t >= 0; t-- {
			sum += term[t]
			f.unexplained[t] -= sum * sum
		}
	}
	f.terms = len(b)
}

// find returns the row from which a new level most improves x's regression on its last value,
// and whether it does so by more than a random walk would show. It overwrites x, which
// must be a residual of the basis. The basis may only grow from one call to the next.
func (f *shiftFinder) find(b basis, x []float64) (at int, ok bool) {
	const leastGain, margin = 40, 4
	f.extend(b)
	rows := len(x)
	before, unexplained := f.before[:rows], f.unexplained[:rows]
	before[0] = 0
	copy(before[1:], x)
	b.residual(before, before, nil)
	unit := 0.0
	if power := kernel.SquaredNorm(before); power > 0 {
		unit = 1 / power
	}
	linalg.AddScaled(x, -unit*linalg.Dot(x, before), before)
	best := leastGain * kernel.SquaredNorm(x) / float64(rows)
	var sum, sumBefore float64
	for t := rows - 1; t >= margin; t-- {
		sum += x[t]
		sumBefore += before[t]
		left := unexplained[t] - unit*sumBefore*sumBefore
		if sum*sum > best*left && rows-t >= margin && left > 0.5 {
			best = sum * sum / left
			at, ok = t, true
		}
	}
	return at, ok
}
