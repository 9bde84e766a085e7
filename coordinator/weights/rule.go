package weights

import (
	"context"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/proto/section"
)

// Rule is a scenario's weights section.
type Rule interface {
	Build(context.Context, Setting) (*Matrix, error)
}

// Setting is what a Rule may use.
type Setting struct {
	Graph *graph.Graph
	// Subspace is nil for a task that has none, such as var.
	Subspace *subspace.Subspace
	// Dims are the agents' sizes where there is no Subspace. They default to 1.
	Dims  []int
	Files section.Files
	// StepSizes has how far each agent steps in a round: its step size times the local steps.
	StepSizes []float64
	// Noise finds each agent's noise. Like StepSizes it is nil outside a scenario.
	Noise func() ([]Noise, error)
	// Rounds, if set, is how long the weights will be used. Optimal weights that
	// cannot reach the subspace in that time come with a note that says why.
	Rounds int
	// Quick asks for weights soon, as when repairing them after a fault: optimal ones
	// may miss a fifth of the best gap, and a refusal tries no lower ranks.
	Quick bool
	// Progress, if set, hears of a long solve's best gap so far.
	Progress func(iteration int, gap float64)
}

// Kinds lists the rules that a scenario may choose.
var Kinds = section.Table[Rule]{
	{Name: "metropolis", Doc: "a link weighs rho over the larger degree of its ends; for consensus", New: func() Rule { return &Metropolis{Rho: 1} }},
	{Name: "laplacian", Doc: "every link weighs rho·lambda over the largest degree; for consensus", New: func() Rule { return &Laplacian{Rho: 1, Lambda: 1} }},
	{Name: "optimal", Doc: "the weights that reach the subspace fastest", New: func() Rule { return &Optimal{} }},
	{Name: "least-error", Doc: "the weights that let the least gradient noise through; for any subspace", New: func() Rule { return &LeastError{} }},
	{Name: "uniform", Doc: "an agent weighs itself and its neighbours alike; for consensus, on any graph", New: func() Rule { return &Uniform{} }},
	{Name: "hastings", Doc: "the Metropolis rule, tilted so that each agent counts inversely to its noise; for consensus", New: func() Rule { return &Hastings{} }},
	{Name: "relative-variance", Doc: "a neighbour weighs inversely to the variance of its steps; for consensus", New: func() Rule { return &RelativeVariance{} }},
	{Name: "adaptive", Doc: "relative-variance, with variances that agents learn as they go; for atc", New: func() Rule { return &Adaptive{Nu: 0.05} }},
	{Name: "smooth", Doc: "a pull of μη towards each neighbour, so that estimates vary smoothly over the graph and need not agree", New: func() Rule { return &Smooth{Eta: 1} }},
	{Name: "identity", Doc: "no cooperation: each agent keeps its own estimate", New: func() Rule { return &Identity{} }},
	{Name: "projection", Doc: "the centralised solution: the projection on the subspace, over a complete graph", New: func() Rule { return &Projection{} }},
	{Name: "out-degree", Doc: "each agent splits its estimate evenly among itself and those that hear it; for push-sum on directed graphs", New: func() Rule { return &OutDegree{} }},
	{Name: "file", Doc: "a matrix whose row k is what agent k applies", New: func() Rule { return &File{} }},
}

func (s Setting) dims() []int {
	switch {
	case s.Subspace != nil:
		return s.Subspace.Dims
	case s.Dims != nil:
		return s.Dims
	}
	return slices.Repeat([]int{1}, s.Graph.Agents())
}

// needOneSize refuses agents between which a number cannot be a weight.
func (s Setting) needOneSize(rule string) error {
	if !oneSize(s.dims()) {
		return fmt.Errorf("the %s rule needs agents of one size; use the rule optimal, or a file of blocks", rule)
	}
	return nil
}

// needTwoWay refuses a graph with a one-way link.
func (s Setting) needTwoWay(who string) error {
	if !s.Graph.Directed {
		return nil
	}
	for _, link := range s.Graph.Links() {
		if !s.Graph.Hears(link.From, link.To) {
			return fmt.Errorf("%s needs links that go both ways, but agent %q hears %q and is not heard by it; "+
				"on a directed graph use the rule least-error or uniform, or the rule out-degree with the strategy push-sum", who, s.Graph.Names[link.To], s.Graph.Names[link.From])
		}
	}
	return nil
}

// needSubspace refuses a task that has no subspace.
func (s Setting) needSubspace(rule string) error {
	if s.Subspace == nil {
		return fmt.Errorf("the %s rule needs a subspace, and this task has none; use metropolis or laplacian with rho below 1", rule)
	}
	return nil
}
