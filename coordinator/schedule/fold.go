package schedule

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/plan"
)

// canFold reports whether fold suits the weights and the outage.
func (s *Schedule) canFold() bool {
	p := s.setting.Properties
	if p.Signed || s.setting.Weights.Blocks() || s.setting.Subspace.Blocks {
		return false
	}
	if p.Symmetric {
		return !s.outage.varying
	}
	// A passing directed graph may have no cycle, and then only I has columns that sum
	// to 1. Folding keeps the agents together, and the columns balance over time.
	return s.outage.restless && !s.needsBalance()
}

// fold moves the weight of each missing link to the diagonal, which touches only
// the agents at the outage's edge. Weights that are not negative join only agents
// whose rows of U are multiples of each other, so adding a_kl·u_l/u_k keeps AU = U.
// A link that is cut one way is given up both ways, which keeps UᵀA = Uᵀ.
func (s *Schedule) fold() repair {
	keep, bothDirections := s.outage.carries, false
	if p := s.setting.Properties; p.Symmetric || p.Reversible {
		keep = func(l, k int) bool {
			both := s.outage.carries(l, k) && s.outage.carries(k, l)
			bothDirections = bothDirections || !both && s.outage.carries(l, k)
			return both
		}
	}
	rows := s.dropLinks(keep, func(l, k int) (int, float64) { return k, s.ratio(l, k) })
	message := "each agent keeps the weight of its missing links"
	if bothDirections {
		message += ", in both directions so that the weights stay balanced"
	}
	if !s.outage.restless && !s.smoothed() {
		message += s.splitNote(s.subgraph(keep))
	}
	return repair{rows, message}
}

// ratio returns u_l/u_k for two agents whose rows of the basis are multiples of
// each other, and 0 where the subspace is zero.
func (s *Schedule) ratio(l, k int) float64 {
	basis := s.setting.Subspace.Basis
	if basis.IsEmpty() {
		return 0
	}
	own := basis.RawRowView(k)
	length := linalg.Dot(own, own)
	if length < 1e-26 {
		return 0
	}
	ratio := linalg.Dot(basis.RawRowView(l), own) / length
	if math.Abs(ratio-1) < 1e-12 { // the rows are equal but for rounding
		return 1
	}
	return ratio
}

// foldMass leaves each share that cannot be sent with its sender, so that the
// columns still sum to 1.
func (s *Schedule) foldMass() repair {
	carrying := s.liveGraph()
	part := partsOf(carrying)
	// Mass that left its part could never come back.
	keep := func(l, k int) bool { return s.outage.carries(l, k) && part[l] == part[k] }
	rows := s.dropLinks(keep, func(l, _ int) (int, float64) { return l, 1 })
	message := "each agent keeps the share that it can no longer send"
	if !s.outage.restless {
		message += s.splitNote(carrying)
	}
	return repair{rows, message}
}

// foldWithoutSubspace repairs the weights of a task that needs only ρ(A) < 1.
func (s *Schedule) foldWithoutSubspace() repair {
	if s.setting.Weights.Blocks() || s.setting.Properties.Signed {
		return repair{s.dropLinks(s.outage.carries, nil), "missing links are left out of the sum"}
	}
	rows := s.dropLinks(s.outage.carries, func(_, k int) (int, float64) { return k, 1 })
	return repair{rows, "each agent keeps the weight of its missing links"}
}

// dropLinks returns the rows that change if only some links are kept. The weight of
// each other link, times a factor, goes to the diagonal of the agent that moveTo names, unless that is nil.
func (s *Schedule) dropLinks(keep func(from, to int) bool, moveTo func(from, to int) (agent int, factor float64)) []plan.Row {
	planned := s.setting.Weights.Rows
	rows := make([]plan.Row, len(planned))
	edit := func(k int) []float64 {
		if rows[k].Values == nil {
			rows[k] = plan.Row{Blocks: planned[k].Blocks, Values: slices.Clone(planned[k].Values)}
		}
		return rows[k].Values
	}
	for k, row := range planned {
		height := s.size(row, k)
		next := height * height
		for _, l := range s.setting.Graph.Neighbours[k] {
			first := next
			next += height * s.size(row, l)
			if keep(l, k) {
				continue
			}
			clear(edit(k)[first:next])
			if moveTo != nil {
				agent, factor := moveTo(l, k)
				edit(agent)[0] += float64(factor * row.Values[first])
			}
		}
	}
	return rows
}

// disconnects reports whether folded rows leave agents apart that the subspace ties
// and a surviving link could join, since the plan gave that link next to no weight.
func (s *Schedule) disconnects(rows []plan.Row) bool {
	const negligible = 1e-4
	g := s.setting.Graph
	part := partsOf(s.subgraph(func(l, k int) bool {
		row := rows[k]
		if row.Values == nil {
			row = s.setting.Weights.Rows[k]
		}
		i, _ := slices.BinarySearch(g.Neighbours[k], l)
		return row.Values[1+i] > negligible
	}))
	for k, neighbours := range s.survivors() {
		for _, l := range neighbours {
			if part[l] != part[k] && math.Abs(s.ratio(l, k)) > 1e-9 {
				return true
			}
		}
	}
	return false
}

// partsOf labels each agent by the group of those that can all reach one another.
func partsOf(g *graph.Graph) []int {
	part := make([]int, g.Agents())
	for _, component := range g.Components() {
		for _, k := range component {
			part[k] = component[0]
		}
	}
	return part
}

// splitNote ends a repair's message if the agents that are up are split in g.
func (s *Schedule) splitNote(g *graph.Graph) string {
	if split := s.split(g); split != "" {
		return "; no weights can bring all to the optimum, since " + split
	}
	return ""
}

// split says so if the agents that are up are split in g.
func (s *Schedule) split(g *graph.Graph) string {
	parts := slices.DeleteFunc(g.Components(), func(part []int) bool { return valueAt(s.outage.down, part[0]) })
	if len(parts) <= 1 {
		return ""
	}
	return fmt.Sprintf("the agents that are up form %d parts that cannot all reach one another", len(parts))
}

func (s *Schedule) pushesMass() bool {
	_, pushes := s.setting.Strategy.(learn.PushesMass)
	return pushes
}

// needsBalance reports whether the strategy refuses weights whose columns do not sum to 1.
func (s *Schedule) needsBalance() bool {
	checker, ok := s.setting.Strategy.(learn.Checker)
	return ok && checker.Check(learn.Network{FewestNeighbours: s.setting.Graph.Agents(), Consensus: true, RowStochastic: true}) != nil
}
