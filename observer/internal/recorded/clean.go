package recorded

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	// A run of fewer rows is too short for a trend, seasons or shifts of its own.
	longRun = 64
	// So many seasonal lines, and so many level shifts, are removed from a run at most.
	maxLines, maxShifts = 24, 16
)

// Removed counts what was taken out of the series before they were fitted.
type Removed struct {
	// Seasons counts periodic lines, and Shifts jumps of level, in the run that had the most.
	Seasons, Shifts int
	// Shared says that noise common to most series was removed.
	Shared bool
}

// clean takes out of the runs all that depends on time alone, but seasons only if
// they are seasonal. It returns how many terms it fitted to single runs.
func clean(runs []Run, seasonal bool, removed *Removed, scratch *Scratch) (terms int) {
	var short []Run
	for _, run := range runs {
		if run.rows() < longRun {
			short = append(short, run)
			continue
		}
		found := cleanLong(run, seasonal, scratch)
		removed.Seasons = max(removed.Seasons, found.Seasons)
		removed.Shifts = max(removed.Shifts, found.Shifts)
		terms += 2 + 2*found.Seasons + found.Shifts
	}
	if len(short) > 0 && cleanShort(short) {
		terms += len(short)
	}
	return terms
}

// basis is an orthonormal set of functions of time.
type basis [][]float64

// straightLines spans a mean and a trend.
func straightLines(rows int) basis {
	return basis{}.with(rows, func(float64) float64 { return 1 }).with(rows, func(t float64) float64 { return t })
}

// with adds a function, unless it is nearly in the span already.
func (b basis) with(rows int, f func(t float64) float64) basis {
	term := make([]float64, rows)
	for t := range term {
		term[t] = f(float64(t))
	}
	return linalg.Extend(b, term, 1e-6*math.Sqrt(float64(rows)))
}

// residual sets rest to x less its projection, with 0 where x is missing, and returns it.
func (b basis) residual(rest, x []float64, missing []int) []float64 {
	copy(rest, x)
	for _, t := range missing {
		rest[t] = 0
	}
	// Each pass takes the fit so far for the missing values.
	const passes = 50
	parts := make([]float64, len(b))
	for range passes {
		clear(parts)
		kernel.AddProducts(parts, b, [][]float64{rest})
		for i, term := range b {
			linalg.AddScaled(rest, -parts[i], term)
		}
		if missing == nil {
			break
		}
		for _, t := range missing {
			rest[t] = 0
		}
	}
	return rest
}

// cleanLong removes from every series each term that any of them shows. Taking
// a term out of only some would distort the links between them.
func cleanLong(run Run, seasonal bool, scratch *Scratch) (found Removed) {
	defer scratch.release(scratch.lent)
	rows := run.rows()
	rest := scratch.vector(rows)
	b := straightLines(rows)
	var lines *lineFinder
	if seasonal {
		lines = newLineFinder(rows, len(run))
	}
	ones := slices.Repeat([]float64{1}, rows)
	shifts := shiftFinder{unexplained: scratch.vector(rows), before: scratch.vector(rows)}
	missing := make([][]int, len(run))
	for i, x := range run {
		missing[i] = missingRows(x)
		if missing[i] != nil {
			centre(x)
		} else {
			centreWhole(x, ones)
		}
		for seasonal && found.Seasons < maxLines {
			frequency, ok := lines.find(b.residual(rest, x, missing[i]))
			if !ok {
				break
			}
			b = b.with(rows, func(t float64) float64 { return math.Cos(frequency * t) })
			b = b.with(rows, func(t float64) float64 { return math.Sin(frequency * t) })
			found.Seasons++
		}
		for found.Shifts < maxShifts {
			at, ok := shifts.find(b, b.residual(rest, x, missing[i]))
			if !ok {
				break
			}
			b = b.with(rows, func(t float64) float64 { return math.Copysign(1, t-float64(at)) })
			found.Shifts++
		}
	}
	for i, x := range run {
		for _, t := range missing[i] {
			x[t] = 0
		}
		size := kernel.SquaredNorm(x)
		b.residual(x, x, missing[i])
		// What is left of a straight line or a pure season is rounding error.
		if kernel.SquaredNorm(x) < 1e-14*size {
			clear(x)
		}
		for _, t := range missing[i] {
			x[t] = math.NaN()
		}
	}
	return found
}

// centre subtracts the mean of the values that are present, over all the slices.
func centre(xs ...[]float64) {
	var origin, sum, count float64
	for _, x := range xs {
		for _, value := range x {
			if math.IsNaN(value) {
				continue
			}
			if count == 0 {
				origin = value
			}
			sum += value - origin
			count++
		}
	}
	mean := sum / count
	for _, x := range xs {
		for t := range x {
			x[t] = x[t] - origin - mean
		}
	}
}

// centreWhole is centre for one series that misses no value.
func centreWhole(x, ones []float64) {
	linalg.AddScaled(x, -x[0], ones)
	linalg.AddScaled(x, -linalg.Dot(x, ones)/float64(len(x)), ones)
}
