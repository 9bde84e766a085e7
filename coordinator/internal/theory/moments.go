package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/linalg"
)

// recursion carries the first two moments of lms exactly. With x the error from
// the targets, R the regressors' covariance and s the gradient noise, a round is
//
//	atc:  y = (I − μR)x − μs,  x ← Ay + (A − I)w°
//	dgd:  y = (A − μR)x − μs,  x ← y + (A − I)w°
//
// and cta is atc with y as the estimate. For Gaussian regressors, agent k's s
// has the covariance R·E·R + R·(Tr RE + v), where E is the second moment of its x.
type recursion struct {
	*regression
	// offsets say which rows are each agent's: one, or with block weights one for each entry.
	offsets  []int
	combine  *linalg.Sparse // A, or nil for dgd
	channels []*channel
	// feedback is the share of the steady covariance that returns through the gradient noise.
	feedback float64
}

// channel is a set of directions that evolve alike, and apart from the others but
// through Tr RE. Where weights are numbers it is an eigenspace of R, with a column
// for each of its directions. With blocks there is one channel, of one column.
type channel struct {
	r                      [][]float64    // each agent's block of R, by rows
	adapt                  *linalg.Sparse // what turns x into y
	target, optimum, drift *mat.Dense
	powers                 []*mat.Dense // B, B², B⁴, … for the B of a whole round, until they vanish
}

// moments are the mean of a channel's error, and its covariance summed over the columns.
type moments struct{ mean, covariance *mat.Dense }

func (r *regression) rows() int {
	if r.Weights.Blocks() {
		return subspace.Offsets(r.Weights.Dims)[len(r.h)]
	}
	return len(r.h)
}

// channelCount returns how many channels the recursion has.
func (r *regression) channelCount() int {
	if r.correlation == 0 || r.Weights.Blocks() {
		return 1
	}
	return r.Shards[0].Dim
}

func newRecursion(r *regression) *recursion {
	c := &recursion{regression: r, combine: r.Weights.Sparse()}
	var targets []float64
	for k := range r.h {
		targets = append(targets, r.target(k)...)
	}
	rows := r.rows()
	target := mat.NewDense(rows, len(targets)/rows, targets)
	optimum := mat.NewDense(rows, len(targets)/rows, slices.Concat(r.Optimum...))
	c.offsets = subspace.Offsets(slices.Repeat([]int{1}, len(r.h)))
	switch {
	case r.Weights.Blocks():
		c.offsets = subspace.Offsets(r.Weights.Dims)
		c.addChannel(target, optimum, 1)
	case r.channelCount() == 1:
		c.addChannel(target, optimum, 1)
	default:
		values, axes := linalg.Eigen(r.correlations(r.Shards[0].Dim))
		for d, axis := range linalg.Columns(axes) {
			direction := mat.NewDense(len(axis), 1, axis)
			c.addChannel(linalg.Product(target, direction), linalg.Product(optimum, direction), values[d])
		}
	}
	if r.Recursion == DGD {
		c.combine = nil
	}
	return c
}

// correlations returns the matrix of the ρ^|i−j|.
func (r *regression) correlations(dim int) *mat.Dense {
	m := mat.NewDense(dim, dim, nil)
	m.Apply(func(i, j int, _ float64) float64 { return math.Pow(r.correlation, math.Abs(float64(i-j))) }, m)
	return m
}

func (c *recursion) addChannel(target, optimum *mat.Dense, eigenvalue float64) {
	ch := &channel{target: target, optimum: optimum, drift: times(c.combine, target)}
	ch.drift.Sub(ch.drift, target)
	adapt := linalg.Identity(c.rows())
	if c.Recursion == DGD {
		adapt = c.combine.Dense()
	}
	for k, h := range c.h {
		first, size := c.offsets[k], c.offsets[k+1]-c.offsets[k]
		block := linalg.Data(c.correlations(size))
		linalg.Scale(block, h*eigenvalue)
		ch.r = append(ch.r, block)
		for i := range size {
			linalg.AddScaled(adapt.RawRowView(first + i)[first:first+size], -c.stepSize(k), block[i*size:])
		}
	}
	ch.adapt = linalg.SparseOf(adapt)
	c.channels = append(c.channels, ch)
}

// times returns s·x, or x itself if s is nil.
func times(s *linalg.Sparse, x *mat.Dense) *mat.Dense {
	if s == nil {
		return x
	}
	rows, columns := x.Dims()
	product := mat.NewDense(rows, columns, nil)
	s.ApplyToRows(linalg.Data(product), linalg.Data(x), columns)
	return product
}

// transform replaces a symmetric k by s·k·sᵀ, unless s is nil. It overwrites spare.
func transform(s *linalg.Sparse, k, spare *mat.Dense) {
	if s == nil {
		return
	}
	n, data := s.Size(), linalg.Data(k)
	s.ApplyToRows(linalg.Data(spare), data, n)
	linalg.Transpose(linalg.Rows(k), linalg.Rows(spare))
	s.ApplyToRows(linalg.Data(spare), data, n)
	copy(data, linalg.Data(spare))
}

func (c *recursion) square() *mat.Dense { return mat.NewDense(c.rows(), c.rows(), nil) }

// second writes agent k's block of the second moment to e, and returns it. A nil mean counts as 0.
func (c *recursion) second(m moments, k int, e []float64) []float64 {
	e = e[:0]
	for i := c.offsets[k]; i < c.offsets[k+1]; i++ {
		for j := c.offsets[k]; j < c.offsets[k+1]; j++ {
			sum := m.covariance.At(i, j)
			if m.mean != nil {
				sum += dot(m.mean.RawRowView(i), m.mean.RawRowView(j))
			}
			e = append(e, sum)
		}
	}
	return e
}

// dot is for vectors too short to be worth a kernel.
func dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// excess returns each agent's Tr RE.
func (c *recursion) excess(state []moments) []float64 {
	excess := make([]float64, len(c.h))
	var e []float64
	for i, ch := range c.channels {
		for k, r := range ch.r {
			e = c.second(state[i], k, e)
			excess[k] += dot(r, e)
		}
	}
	return excess
}

// noise returns, for each channel, the agents' blocks of μ² times the gradient noise's
// covariance, end to end. The measurement noise v counts so many times.
func (c *recursion) noise(state []moments, withV float64) [][]float64 {
	excess, noise := c.excess(state), make([][]float64, len(state))
	var e []float64
	for i, ch := range c.channels {
		_, columns := ch.target.Dims()
		for k, r := range ch.r {
			e = c.second(state[i], k, e)
			if size := c.offsets[k+1] - c.offsets[k]; size == 1 {
				e[0] *= r[0] * r[0]
			} else {
				block := mat.NewDense(size, size, r)
				e = linalg.Data(linalg.Product(linalg.Product(block, mat.NewDense(size, size, e)), block))
			}
			mu, white := c.stepSize(k), float64(columns)*(excess[k]+withV*c.v[k])
			for at := range e {
				noise[i] = append(noise[i], mu*mu*(e[at]+white*r[at]))
			}
		}
	}
	return noise
}

// addBlocks adds the agents' blocks to the diagonal of a.
func (c *recursion) addBlocks(a *mat.Dense, blocks []float64) {
	for k := range c.h {
		for i := c.offsets[k]; i < c.offsets[k+1]; i++ {
			row := a.RawRowView(i)[c.offsets[k]:c.offsets[k+1]]
			for j := range row {
				row[j] += blocks[j]
			}
			blocks = blocks[len(row):]
		}
	}
}

// injected returns the covariance that one round's noise adds to x.
func (c *recursion) injected(noise []float64) *mat.Dense {
	q := c.square()
	c.addBlocks(q, noise)
	transform(c.combine, q, c.square())
	return q
}

// round advances the state by one round, and returns the errors of its estimates.
func (c *recursion) round(state []moments, spare *mat.Dense) (errors []AgentError) {
	noise := c.noise(state, 1)
	for i, ch := range c.channels {
		state[i].mean = times(ch.adapt, state[i].mean)
		transform(ch.adapt, state[i].covariance, spare)
		c.addBlocks(state[i].covariance, noise[i])
	}
	if c.Recursion == CTA {
		errors = c.errors(state)
	}
	for i, ch := range c.channels {
		state[i].mean = times(c.combine, state[i].mean)
		state[i].mean.Add(state[i].mean, ch.drift)
		transform(c.combine, state[i].covariance, spare)
	}
	if c.Recursion != CTA {
		errors = c.errors(state)
	}
	return errors
}

func (c *recursion) errors(state []moments) []AgentError {
	errors := make([]AgentError, len(c.h))
	for k, excess := range c.excess(state) {
		e := &errors[k]
		e.Excess = excess
		for n, ch := range c.channels {
			for i := c.offsets[k]; i < c.offsets[k+1]; i++ {
				variance := state[n].covariance.At(i, i)
				e.MSD += variance
				e.MSDTarget += variance
				for j, off := range state[n].mean.RawRowView(i) {
					bias := off + (ch.target.At(i, j) - ch.optimum.At(i, j))
					e.MSD += bias * bias
					e.MSDTarget += off * off
				}
			}
		}
	}
	return errors
}

// start returns the moments of x before the first round.
func (c *recursion) start() []moments {
	state := make([]moments, len(c.channels))
	for i, ch := range c.channels {
		w := mat.DenseCopyOf(ch.optimum)
		if !c.FromOptimum {
			w.Zero()
		}
		if c.Recursion == CTA {
			w = times(c.combine, w)
		}
		w.Sub(w, ch.target)
		state[i] = moments{w, c.square()}
	}
	return state
}
