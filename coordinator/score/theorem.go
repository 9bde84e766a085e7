package score

import (
	"math"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/num"
)

// Theorem is Theorem 1 of Matta, Santos and Sayed: the limits, as N grows, of
// the Granger estimator's gap Γ = κ and bias (18)
//
//	η = κ²p (2ρ − κ)(1 − ξ) / (1 − (ρ² − 2ρκξ + κ²ξ)),
//
// where ξ is the share of agents that are tapped. It is the zero value where it does not apply.
type Theorem struct {
	Gap   float64 `json:"gap"`
	Bias  float64 `json:"bias"`
	Rho   float64 `json:"rho"`
	Kappa float64 `json:"kappa"`
	P     float64 `json:"p"`
	Xi    float64 `json:"xi"`
}

func theorem(m *weights.Matrix, taps []int) Theorem {
	if m.Blocks() || !denseAndRandom(m.Graph, taps) {
		return Theorem{}
	}
	rho, kappa, ok := regular(m)
	if !ok {
		return Theorem{}
	}
	n := float64(m.Graph.Agents())
	p, xi := scale(m.Graph)/n, float64(len(taps))/n
	bias := kappa * kappa * p * (2*rho - kappa) * (1 - xi) / (1 - (rho*rho - 2*rho*kappa*xi + kappa*kappa*xi))
	return Theorem{Gap: kappa, Bias: bias, Rho: rho, Kappa: kappa, P: p, Xi: xi}
}

// regular checks Assumption 1: A is symmetric, its rows sum to ρ < 1, and every
// link weighs between κ/d_max and κ/d_min.
func regular(m *weights.Matrix) (rho, kappa float64, ok bool) {
	const tolerance = 1e-9
	lightest, heaviest, fewest, most := math.Inf(1), 0.0, math.Inf(1), 0.0
	for k, row := range m.Rows {
		sum := row.Values[0]
		for i, l := range m.Graph.Neighbours[k] {
			weight := row.Values[1+i]
			if math.Abs(weight-trueWeight(m, k, l).Weight.Value) > tolerance {
				return 0, 0, false
			}
			sum += weight
			lightest, heaviest = min(lightest, weight), max(heaviest, weight)
		}
		if k > 0 && math.Abs(sum-rho) > tolerance {
			return 0, 0, false
		}
		rho = sum
		fewest, most = min(fewest, float64(len(row.Values))), max(most, float64(len(row.Values)))
	}
	kappa = lightest * most
	return rho, kappa, rho < 1-tolerance && kappa > 0 && heaviest <= kappa/fewest+tolerance
}

// denseAndRandom reports whether g could be a dense Erdős–Rényi graph: then any
// two taps have about Np² neighbours in common, and that is more than a few.
func denseAndRandom(g *graph.Graph, taps []int) bool {
	p := scale(g) / float64(g.Agents())
	expected := float64(g.Agents()-2) * p * p
	if g.Directed || expected < 4 || p >= 1 {
		return false
	}
	var squares, pairs float64
	for i, a := range taps {
		for _, b := range taps[:i] {
			common := 0.0
			for _, l := range g.Neighbours[a] {
				common += num.Bit[float64](g.Hears(b, l))
			}
			squares += (common - expected) * (common - expected)
			pairs++
		}
	}
	// The count is binomial, so its variance is below its mean.
	return squares/pairs < 2.5*expected
}
