package theory

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/random"
)

const (
	// Probes are drawn until they have cost probeWork multiplications, and the
	// estimate is given up at maxEstimateWork.
	probeWork       = 6e7
	maxEstimateWork = 1e9
	maxProbes       = 400
)

// sparseRecursion is the exact recursion for a large network with symmetric
// scalar weights. With D = I − μH, its B = AD is similar to G = D^½·A·D^½.
type sparseRecursion struct {
	*regression
	a, g *linalg.Sparse
	root []float64 // the diagonal of D^½
	work float64
}

// estimated solves for the exact mean by conjugate gradients, and estimates the
// trace of the exact covariance from random probes. It reports false where it cannot.
func (r *regression) estimated() (Prediction, bool) {
	if r.Weights.Blocks() || r.Subspace.Blocks || !r.Properties.Symmetric || r.StepSize*slices.Max(r.h) > 0.25 {
		return Prediction{}, false
	}
	c := newSparseRecursion(r)
	bias, offTarget, ok := c.mean()
	if !ok {
		return Prediction{}, false
	}
	// The variance's own share of the gradient noise is taken to be even over the agents.
	agents, dim := float64(len(r.h)), float64(r.Shards[0].Dim)
	noise, returned := make([]float64, len(r.h)), 0.0
	for k, h := range r.h {
		noise[k] = r.StepSize * r.StepSize * (dim*h*r.v[k] + (dim+1)*h*h*offTarget[k])
		returned += r.StepSize * r.StepSize * (dim + 1) * h * h
	}
	trace, ok := c.trace(noise)
	if trace > 0 {
		feedback := trace / agents * returned / linalg.Sum(noise)
		trace /= 1 - feedback
		ok = ok && feedback < 0.5
	}
	return Prediction{MSD: (trace + bias) / agents, MSDTarget: (trace + linalg.Sum(offTarget)) / agents, Method: Estimated}, ok
}

func newSparseRecursion(r *regression) *sparseRecursion {
	c := &sparseRecursion{regression: r, a: r.Weights.Sparse(), root: make([]float64, len(r.h))}
	for k, h := range r.h {
		c.root[k] = math.Sqrt(1 - r.StepSize*h)
	}
	c.g = c.a.With(slices.Clone(c.a.Values))
	for k := range c.root {
		columns, values := c.g.Row(k)
		for at, l := range columns {
			values[at] *= c.root[k] * c.root[l]
		}
	}
	return c
}

// solve returns (I − Gᵖ)⁻¹b, for a power p of 1 or 2.
func (c *sparseRecursion) solve(b []float64, power int, tolerance float64) ([]float64, bool) {
	between := make([]float64, len(b))
	return linalg.CG{
		Tolerance: tolerance, Steps: math.MaxInt,
		Stop: func(int, float64) bool { return c.work > maxEstimateWork },
		Apply: func(out, x []float64) {
			c.g.Apply(between, x)
			if power == 2 {
				c.g.Apply(out, between)
				copy(between, out)
			}
			copy(out, x)
			linalg.AddScaled(out, -1, between)
			c.work += float64(power*len(c.g.Values) + 2*len(x))
		},
	}.Solve(b)
}

// mean returns ‖m − w*‖², and each agent's ‖m_k − w°_k‖², from (I − B)(m − w*) = μAH(w° − w*).
func (c *sparseRecursion) mean() (bias float64, offTarget []float64, ok bool) {
	offTarget = make([]float64, len(c.h))
	pull, b := make([]float64, len(c.h)), make([]float64, len(c.h))
	for d := range c.Shards[0].Dim {
		scale := 0.0
		for k, h := range c.h {
			pull[k] = c.StepSize * h * (c.target(k)[d] - c.Optimum[k][d])
			scale = max(scale, c.StepSize*h*math.Abs(c.target(k)[d]))
		}
		if max(slices.Max(pull), -slices.Min(pull)) <= 1e-12*scale {
			continue
		}
		c.a.Apply(b, pull)
		for k := range b {
			b[k] *= c.root[k]
		}
		x, converged := c.solve(b, 1, 1e-4)
		if !converged {
			return 0, nil, false
		}
		for k := range x {
			shift := x[k] / c.root[k]
			off := c.Optimum[k][d] + shift - c.target(k)[d]
			bias += shift * shift
			offTarget[k] += off * off
		}
	}
	return bias, offTarget, true
}

// trace estimates that of Σ BⁱA·S·AᵀBⁱᵀ for a diagonal S, which is E Σ‖D^-½·Gⁱ⁺¹·D^-½·S^½·z‖²
// for a white z. The outer D^-½, close to I, is replaced by its mean.
func (c *sparseRecursion) trace(noise []float64) (float64, bool) {
	scale, outer := make([]float64, len(noise)), 0.0
	for k, root := range c.root {
		scale[k] = math.Sqrt(noise[k]) / root
		outer += 1 / (root * root * float64(len(noise)))
	}
	ok, b := true, make([]float64, len(noise))
	response := func(z []float64) float64 {
		y := slices.Clone(z)
		for k := range y {
			y[k] *= scale[k]
		}
		c.g.Apply(b, y)
		x, converged := c.solve(b, 2, 3e-3)
		ok = ok && converged
		return linalg.Dot(x, b)
	}
	// The few directions that feed the subspace carry much of the sum, so they are not left to chance.
	slow := linalg.Columns(c.Subspace.Basis)
	for _, u := range slow {
		for k := range u {
			u[k] *= scale[k]
		}
	}
	slow = linalg.Orthonormalise(slow, 0)
	known := 0.0
	for _, z := range slow {
		known += response(z)
	}
	sampled, probes, z := 0.0, 0, make([]float64, len(noise))
	for start := c.work; ok && probes < maxProbes && c.work-start < probeWork; probes++ {
		random.NewKey(c.Seed, "theory.probe").At(0, 0, probes).Normals(z)
		for _, u := range slow {
			linalg.AddScaled(z, -linalg.Dot(u, z), u)
		}
		sampled += response(z)
	}
	return outer * (known + sampled/float64(max(1, probes))), ok
}
