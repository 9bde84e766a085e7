package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/random"
)

const (
	// maxLinearisedRows bounds the entries of all estimates together.
	maxLinearisedRows = 320
	maxMeanSteps      = 12
	// noiseSamples gradients, over all agents, give the variance to about 0.1 dB.
	noiseSamples = 16384
	// maxCorrection is the factor by which the second pass may change the error.
	// The passes that are left out then change it by less than 0.3 dB.
	maxCorrection = 1.25
)

// linearisation is adapt-then-combine for any costs, with each gradient replaced
// by its best linear fit over the region in which the agent's estimate wanders.
type linearisation struct {
	Model
	offsets []int
	a       *mat.Dense // with a row for each entry
	mean    []float64
	// axes holds each agent's principal axes, which are orthogonal. Its region is
	// sampled at the mean plus and minus each.
	axes [][][]float64
}

// linearised predicts from the recursion's own fixed point, so it covers the
// bias and the disagreement that the first order leaves out. A first pass
// linearises at that point, and a second over the spread that the first found.
// It reports false unless they agree.
func (m Model) linearised() (Prediction, bool) {
	offsets := subspace.Offsets(m.Subspace.Dims)
	_, costly := m.Costs[0].(learn.Costly)
	if costly || all[learn.Expecter](m.Costs) == nil || offsets[len(m.Costs)] > maxLinearisedRows {
		return Prediction{}, false
	}
	l := newLinearisation(m, offsets)
	first, ok := l.pass()
	if !ok {
		return Prediction{}, false
	}
	p := l.predict(first)
	if mat.Trace(first) > 0 {
		l.spreadOver(first)
		second, ok := l.pass()
		if !ok {
			return Prediction{}, false
		}
		before := p.MSD
		p = l.predict(second)
		if p.MSD > maxCorrection*before || before > maxCorrection*p.MSD {
			return Prediction{}, false
		}
	}
	// A smaller error is that with which w* itself was found.
	const resolved = 1e-12
	return p, p.MSD > resolved*linalg.Dot(l.mean, l.mean)/float64(len(m.Costs))
}

func newLinearisation(m Model, offsets []int) *linearisation {
	l := &linearisation{Model: m, offsets: offsets, a: m.Weights.Sparse().Dense(), mean: slices.Concat(m.Optimum...)}
	if !m.Weights.Blocks() {
		expanded := new(mat.Dense)
		expanded.Kronecker(l.a, linalg.Identity(m.Subspace.Dims[0]))
		l.a = expanded
	}
	l.axes = make([][][]float64, len(m.Costs))
	l.spreadOver(mat.NewDense(len(l.mean), len(l.mean), nil))
	return l
}

// block returns agent k's part of the diagonal of a, and shares its memory.
func (l *linearisation) block(a *mat.Dense, k int) *mat.Dense {
	return a.Slice(l.offsets[k], l.offsets[k+1], l.offsets[k], l.offsets[k+1]).(*mat.Dense)
}

// spreadOver chooses the axes so that each agent's points have the given covariance.
func (l *linearisation) spreadOver(covariance *mat.Dense) {
	least := differenceStep * max(1, linalg.Norm(l.mean)/math.Sqrt(float64(len(l.mean))))
	for k := range l.axes {
		variances, vectors := linalg.Eigen(mat.DenseCopyOf(l.block(covariance, k)))
		l.axes[k] = linalg.Columns(vectors)
		for j, axis := range l.axes[k] {
			length := max(math.Sqrt(max(variances[j], 0)*float64(len(axis))), least)
			for i := range axis {
				axis[i] *= length
			}
		}
	}
}

// sample returns agent k's points, two for each axis, and its true gradient at each.
func (l *linearisation) sample(k int) (points, gradients [][]float64) {
	for _, axis := range l.axes[k] {
		for _, sign := range []float64{1, -1} {
			point := slices.Clone(l.meanOf(k))
			linalg.AddScaled(point, sign, axis)
			gradient := make([]float64, len(point))
			l.Costs[k].(learn.Expecter).ExpectedGradient(point, gradient)
			points = append(points, point)
			gradients = append(gradients, gradient)
		}
	}
	return points, gradients
}

// fit returns B = A(I − μH), and how far one round moves the mean.
func (l *linearisation) fit() (b *mat.Dense, move *mat.VecDense) {
	adapt := linalg.Identity(len(l.mean))
	psi := slices.Clone(l.mean)
	for k, axes := range l.axes {
		_, gradients := l.sample(k)
		for _, gradient := range gradients {
			linalg.AddScaled(psi[l.offsets[k]:l.offsets[k+1]], -l.stepSize(k)/float64(len(gradients)), gradient)
		}
		block := l.block(adapt, k)
		for j, axis := range axes {
			for i := range axis {
				slope := (gradients[2*j][i] - gradients[2*j+1][i]) / (2 * linalg.Dot(axis, axis))
				linalg.AddScaled(block.RawRowView(i), -l.stepSize(k)*slope, axis)
			}
		}
	}
	move = new(mat.VecDense)
	move.MulVec(l.a, mat.NewVecDense(len(psi), psi))
	linalg.AddScaled(move.RawVector().Data, -1, l.mean)
	return linalg.Product(l.a, adapt), move
}

// pass moves the mean to the fixed point by Newton's method, and returns the covariance about it.
func (l *linearisation) pass() (covariance *mat.Dense, ok bool) {
	for range maxMeanSteps {
		b, move := l.fit()
		jacobian := linalg.Identity(len(l.mean))
		jacobian.Sub(jacobian, b)
		var step mat.VecDense
		if step.SolveVec(jacobian, move) != nil {
			return nil, false
		}
		linalg.AddScaled(l.mean, 1, step.RawVector().Data)
		const tolerance, rounding = 1e-2, 1e-9
		bias := math.Sqrt(l.distance(l.meanOf) * float64(len(l.Costs)))
		if step.Norm(2) <= tolerance*bias+rounding*linalg.Norm(l.mean) {
			return l.covariance(b)
		}
	}
	return nil, false
}

func (l *linearisation) meanOf(k int) []float64 { return l.mean[l.offsets[k]:l.offsets[k+1]] }

// covariance solves K = BKBᵀ + μ²A·S·Aᵀ.
func (l *linearisation) covariance(b *mat.Dense) (*mat.Dense, bool) {
	noise := mat.NewDense(len(l.mean), len(l.mean), nil)
	for k := range l.Costs {
		if l.sampleNoise(k, l.block(noise, k)) != nil {
			return nil, false
		}
	}
	if mat.Trace(noise) == 0 {
		return noise, true
	}
	powers, vanish := powersOf(b)
	if !vanish {
		return nil, false
	}
	return accumulate(powers, linalg.Product(linalg.Product(l.a, noise), l.a.T())), true
}

// sampleNoise sets s to μ² times the covariance of agent k's gradient noise, over its points.
func (l *linearisation) sampleNoise(k int, s *mat.Dense) error {
	points, gradients := l.sample(k)
	lanes, dim := len(points), len(points[0])
	at := learn.Mat{V: linalg.Data(linalg.FromColumns(points)), Dim: dim, Lanes: lanes}
	expected := linalg.Data(linalg.FromColumns(gradients))
	drawn := learn.NewMat(dim, lanes)
	noise := mat.NewDense(dim, lanes, drawn.V)
	step := learn.Step{Seed: random.NewKey(l.Seed, "theory.noise").Rand().Uint64(), Agent: k, Lanes: lanes}
	rounds := noiseSamples/(lanes*len(l.Costs)) + 1
	for step.Round = 1; step.Round <= rounds; step.Round++ {
		step.Reset()
		if err := l.Costs[k].Gradient(&step, at, drawn); err != nil {
			return err
		}
		linalg.AddScaled(drawn.V, -1, expected)
		if step.Round == 1 && energy(noise) <= noiseFloor*linalg.Dot(expected, expected) {
			return nil // the gradient is exact
		}
		s.Add(s, linalg.Product(noise, noise.T()))
	}
	s.Scale(l.stepSize(k)*l.stepSize(k)/float64(rounds*lanes), s)
	return nil
}

func (l *linearisation) predict(covariance *mat.Dense) Prediction {
	agents := float64(len(l.Costs))
	variance := mat.Trace(covariance) / agents
	p := Prediction{MSD: variance + l.distance(l.meanOf), Method: Linearised}
	if l.hasTargets() {
		p.MSDTarget = variance
		for k, shard := range l.Shards {
			off := difference(shard.Target, l.meanOf(k))
			p.MSDTarget += linalg.Dot(off, off) / agents
		}
	}
	return p
}
