package recorded

import (
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

// shiftFinder finds jumps of level in the series of one run.
type shiftFinder struct {
	// room holds, for a step at each row, the squared length that the basis leaves of it.
	room []float64
	// terms counts those of the basis that room allows for.
	terms  int
	before []float64
}

// extend allows for the terms that the basis has gained.
func (f *shiftFinder) extend(b basis) {
	if f.terms == 0 {
		for t := range f.room {
			f.room[t] = float64(len(f.room) - t)
		}
	}
	for _, term := range b[f.terms:] {
		sum := 0.0
		for t := len(term) - 1; t >= 0; t-- {
			sum += term[t]
			f.room[t] -= sum * sum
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
	before, room := f.before[:rows], f.room[:rows]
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
		unexplained := room[t] - unit*sumBefore*sumBefore
		if sum*sum > best*unexplained && rows-t >= margin && unexplained > 0.5 {
			best = sum * sum / unexplained
			at, ok = t, true
		}
	}
	return at, ok
}
