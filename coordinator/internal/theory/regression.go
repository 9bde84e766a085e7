package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/linalg"
)

// regression is a Model whose agents have Gaussian regressors of variance h_k, and noise of variance v_k.
type regression struct {
	Model
	h, v []float64
	// correlation is that of neighbouring entries of a regressor, and the same for all agents.
	correlation float64
}

// regression returns nil for any other model.
func (m Model) regression() *regression {
	costs := all[learn.GaussianRegression](m.Costs)
	if costs == nil || len(m.Shards) != len(costs) || !m.hasTargets() || penalised(m.Costs) {
		return nil
	}
	r := &regression{Model: m, h: make([]float64, len(costs)), v: make([]float64, len(costs))}
	for k, cost := range costs {
		r.h[k], r.v[k] = cost.Variances()
	}
	if cost, ok := costs[0].(learn.Correlated); ok {
		r.correlation = cost.Correlation()
	}
	return r
}

func (r *regression) target(k int) []float64 { return r.Shards[k].Target }

func (r *regression) steadyState() Prediction {
	white := r.correlation == 0
	switch {
	case white && r.Properties.Identity:
		return r.alone()
	case white && r.plain() && r.rows() > cheapRows:
		return r.large()
	case r.fitsExact():
		return r.exact()
	}
	// The least eigenvalue of the correlations is above (1 − |ρ|)/(1 + |ρ|).
	flattest := slices.Min(r.h) * (1 - math.Abs(r.correlation)) / (1 + math.Abs(r.correlation))
	rough, _ := r.firstOrder()
	return Prediction{SettleRounds: r.settle(rough.MSD, r.networkRate(flattest))}
}

// alone is exact without cooperation, where each agent is plain LMS.
func (r *regression) alone() Prediction {
	p, rate := Prediction{Method: Exact}, 1.0
	for k, h := range r.h {
		mu, dim := r.stepSize(k), float64(r.Shards[k].Dim)
		margin := 2 - mu*h*(dim+2)
		if margin <= 0 {
			return Prediction{}
		}
		variance := mu * dim * r.v[k] / margin
		bias := floats.Distance(r.target(k), r.Optimum[k], 2)
		p.Agents = append(p.Agents, AgentError{MSD: variance + bias*bias, MSDTarget: variance, Excess: h * variance})
		rate = min(rate, 1-math.Sqrt(1-mu*h*margin))
	}
	p.MSD, p.MSDTarget = meanErrors(p.Agents)
	p.SettleRounds = r.settle(p.MSDTarget, rate)
	return p
}

// large improves on the first order where it can.
func (r *regression) large() Prediction {
	p, rate := r.firstOrder()
	if p.Method != "" {
		if better, ok := r.estimated(); ok {
			p = better
		}
	}
	if p.Method != Estimated && r.rows() <= maxExactRows {
		return r.exact()
	}
	p.SettleRounds = r.settle(p.MSD, rate)
	if p.Method == FirstOrder && !r.firstOrderHolds(p.MSD, r.noiseAtOptimum(), slices.Max(r.h)/slices.Min(r.h)) {
		return Prediction{SettleRounds: p.SettleRounds}
	}
	return p
}

// noiseAtOptimum returns the mean over agents of Tr S_k.
func (r *regression) noiseAtOptimum() (noise float64) {
	for k, h := range r.h {
		d := difference(r.target(k), r.Optimum[k])
		dim := float64(len(d))
		noise += dim*h*r.v[k] + (dim+1)*h*h*linalg.Dot(d, d)
	}
	return noise / float64(len(r.h))
}

// firstOrder is (μ/2N)·Tr((UᵀHU)⁻¹UᵀSU), with H and S in closed form.
// The rate is the share that the slowest error loses each round.
func (r *regression) firstOrder() (p Prediction, rate float64) {
	u, rank := r.Subspace, r.Subspace.Rank()
	copies := float64(u.Copies())
	rate = r.StepSize * slices.Min(r.h)
	if rank*rank*u.Rows() > maxFirstOrderWork {
		return p, rate
	}
	u, _ = u.Full() // within that bound it fits
	// S_k = (h v + h²‖d‖²)·I + h²·ddᵀ, where d = w° − w*. For U ⊗ I only its trace matters.
	hu, su := mat.DenseCopyOf(u.Basis), mat.DenseCopyOf(u.Basis)
	row := 0
	for k, h := range r.h {
		d := difference(r.target(k), r.Optimum[k])
		white, rows := copies*(h*r.v[k]+h*h*linalg.Dot(d, d)), len(d)/u.Copies()
		if !u.Blocks {
			d = []float64{linalg.Norm(d)}
		}
		for j := range rank {
			along := 0.0
			for i := range rows {
				along += d[i] * u.Basis.At(row+i, j)
			}
			for i := range rows {
				hu.Set(row+i, j, h*u.Basis.At(row+i, j))
				su.Set(row+i, j, white*u.Basis.At(row+i, j)+h*h*d[i]*along)
			}
		}
		row += rows
	}
	hessian := linalg.Product(u.Basis.T(), hu)
	var ratio mat.Dense
	if ratio.Solve(hessian, linalg.Product(u.Basis.T(), su)) != nil {
		return p, rate
	}
	msd := r.StepSize * mat.Trace(&ratio) / float64(2*len(r.h))
	rate = max(rate, r.networkRate(linalg.Eigenvalues(hessian)[0]))
	return Prediction{MSD: msd, MSDTarget: msd + r.distance(r.target), Method: FirstOrder}, rate
}
