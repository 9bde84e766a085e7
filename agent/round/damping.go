package round

import (
	"cmp"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
)

// Signed weights are stable only as a whole, so a ψ that is held for long lets
// the error grow. An agent therefore takes only a share min(1, (1 + Lag)/age) of
// its step from its own ψ to the weighted sum. The age is the mean over its
// links, by the size of their weights. This keeps AU = U.

// shareOut gives each line its share in that mean.
func (m *Machine) shareOut() {
	row, height, sum := m.standing.Row, 1, 0.0
	if row.Values == nil {
		row = m.row
	}
	if row.Blocks {
		height = m.w.Dim
	}
	rest := row.Values[height*height:]
	for i, l := range m.inbox.links {
		size, line := 1, &m.faults.lines[i]
		if row.Blocks {
			size = height * l.dim
		}
		line.share = 0
		for _, weight := range rest[:size] {
			line.share += math.Abs(weight)
		}
		sum, rest = sum+line.share, rest[size:]
	}
	for i := range m.faults.lines {
		m.faults.lines[i].share /= cmp.Or(sum, 1)
	}
}

// damping turns each trial's age into its factor. It returns nil if all are 1.
func (m *Machine) damping(ages []float64) []float64 {
	if !m.program.DampStale {
		return nil
	}
	borne, damped := 1+m.standing.Lag, 0
	for lane, age := range ages {
		damped += num.Bit[int](age > borne)
		ages[lane] = borne / max(age, borne)
	}
	if damped == 0 {
		return nil
	}
	m.tally.Damped += float64(damped) / float64(len(ages))
	return ages
}

// damp moves sum towards own, to own + factor·(sum − own).
func damp(sum, own learn.Mat, factors []float64) {
	for d := range sum.Dim {
		row, own := sum.Row(d), own.Row(d)
		for lane, factor := range factors {
			row[lane] += float64((1 - factor) * (own[lane] - row[lane]))
		}
	}
}
