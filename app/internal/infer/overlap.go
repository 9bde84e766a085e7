package infer

import "slices"

const overlapNote = "some rows come twice, with the same time and values. If exports overlap, keep each row once: " +
	"copies count as new samples, which shrinks the standard errors and can make false links"

// overlapFinder notices where two exports cover the same time. It remembers only the
// round before each step back in time, so that memory does not grow with the rows.
type overlapFinder struct {
	ends   map[float64][]float64 // those rounds, by their time
	time   float64               // of the last round
	values []float64
}

// repeats takes the next round, and reports whether an earlier export ended with it.
func (o *overlapFinder) repeats(time float64, values []float64) bool {
	if time < o.time {
		if o.ends == nil {
			o.ends = map[float64][]float64{}
		}
		o.ends[o.time] = slices.Clone(o.values)
	}
	moved := !slices.Equal(values, o.values) // runs that have come to rest agree anyway
	o.time = time
	o.values = append(o.values[:0], values...)
	return moved && slices.Equal(values, o.ends[time])
}
