package theory

import (
	"cmp"
	"context"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/linalg"
)

// Objective is what a network minimises: Σ s_k·J_k(w_k) over the subspace or,
// under the smooth rule, Σ J_k(w_k) + (η/2)·wᵀLw over all w.
type Objective struct {
	Costs    []learn.Cost
	Subspace *subspace.Subspace
	// Shares are the s_k, with a mean of 1, or nil if all are equal.
	Shares []float64
	// Smoothing is nil unless the rule is smooth. Graph is then that of L.
	Smoothing *weights.Smooth
	Graph     *graph.Graph
}

// Weighted returns o with the shares that a rule and a strategy give the agents.
// The Perron vector is nil where the weights' columns sum to 1.
func (o Objective) Weighted(rule weights.Rule, perron []float64, strategy learn.Strategy) Objective {
	switch rule := rule.(type) {
	case *weights.Smooth:
		o.Smoothing = rule
		return o
	case *weights.Identity, *weights.Adaptive:
		return o // they seek no one point, and are measured from the plain optimum
	}
	shares := slices.Repeat([]float64{1}, len(o.Costs))
	copy(shares, perron)
	if seeker, ok := strategy.(learn.Seeker); ok {
		for k, step := range strategy.Common().EachStepSize(len(shares)) {
			shares[k] = seeker.Share(shares[k], step)
		}
	}
	if slices.Max(shares)-slices.Min(shares) > 1e-10*slices.Max(shares) {
		linalg.Scale(shares, float64(len(shares))/linalg.Sum(shares))
		o.Shares = shares
	}
	return o
}

// Plain reports whether o is the plain sum of the costs over the subspace.
func (o Objective) Plain() bool { return o.Shares == nil && o.Smoothing == nil }

// Restrict returns the objective of some agents, given in rising order.
func (o Objective) Restrict(agents []int) Objective {
	part := Objective{Subspace: o.Subspace.Restrict(agents), Smoothing: o.Smoothing}
	for _, k := range agents {
		part.Costs = append(part.Costs, o.Costs[k])
		if o.Shares != nil {
			part.Shares = append(part.Shares, o.Shares[k])
		}
	}
	if o.Smoothing != nil {
		part.Graph = o.Graph.Restrict(agents)
	}
	return part
}

func (o Objective) share(k int) float64 {
	if o.Shares == nil {
		return 1
	}
	return o.Shares[k]
}

// Minimiser returns each agent's part of the minimiser, or nil if some cost does not know its true gradient.
func (o Objective) Minimiser(ctx context.Context) ([][]float64, error) {
	if all[learn.Expecter](o.Costs) == nil || o.Subspace == nil {
		return nil, nil
	}
	r := newReduced(o)
	r.stop = ctx.Done()
	minimise := r.minimiser
	if penalised(o.Costs) {
		minimise = r.penalisedMinimiser
	}
	z, err := minimise()
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	w, optimum := make([]float64, len(r.w)), make([][]float64, len(o.Costs))
	r.u.Expand(w, z)
	for k := range optimum {
		optimum[k] = r.agentPart(k, w)
	}
	return optimum, nil
}

// Apart returns the mean squared distance between two points, or 0 if it is rounding.
func Apart(a, b [][]float64) float64 {
	stacked := slices.Concat(a...)
	distance := linalg.Norm(difference(stacked, slices.Concat(b...)))
	if distance <= 1e-11*linalg.Norm(stacked) {
		return 0
	}
	return distance * distance / float64(len(a))
}
