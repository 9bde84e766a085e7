package schedule

import (
	"context"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/plan"
)

// redesign applies the scenario's rule to each part of the surviving graph, with
// the subspace cut to that part.
func (s *Schedule) redesign(ctx context.Context) (repair, error) {
	links := s.survivors()
	survivors := &graph.Graph{Names: s.setting.Graph.Names, Neighbours: links}
	var alone []int
	if s.setting.Properties.Symmetric {
		alone = s.isolateWeak(links)
	} else {
		survivors = s.liveGraph()
	}
	rows := make([]plan.Row, len(links))
	parts := slices.DeleteFunc(survivors.Components(), func(part []int) bool { return len(part) == 1 })
	designed, worst, failed := 0, 0.0, []int(nil)
	for _, part := range parts {
		matrix, contraction := s.design(ctx, survivors, part)
		if err := ctx.Err(); err != nil {
			return repair{}, err
		}
		if matrix == nil {
			failed = append(failed, part...)
			continue
		}
		designed += len(part)
		worst = max(worst, contraction)
		for i, k := range part {
			var heard []int
			for _, j := range matrix.Graph.Neighbours[i] {
				heard = append(heard, part[j])
			}
			rows[k] = s.padRow(k, matrix.Rows[i], heard)
			links[k] = nil
		}
	}
	for k, row := range s.overCliques(links) {
		if rows[k].Values == nil {
			rows[k] = row
		}
	}

	message := fmt.Sprintf("the weights are redesigned for %s in %s, with a contraction of %.6f", format.Count(designed, "agent"), format.Count(len(parts), "part"), worst)
	if designed == 0 {
		message = "the weights cannot be redesigned"
	}
	if failed != nil {
		slices.Sort(failed)
		message += fmt.Sprintf("; no valid weights were found for %s, which combine only within cliques: that is stable, but enforces less of the subspace", s.describeAgents(failed))
	}
	if alone != nil {
		message += fmt.Sprintf("; no valid weights exist for %s, left with too few neighbours for the subspace and so learning alone", s.describeAgents(alone))
	}
	return repair{rows, message}, nil
}

// isolateWeak cuts off, and returns, the agents that are up but cannot meet AU = U
// with any row but the identity's. One such would rule out weights for all.
func (s *Schedule) isolateWeak(links [][]int) (alone []int) {
	queue := num.UpTo(len(links))
	isolated, rows := slices.Clone(s.outage.down), rowsOf(s.setting.Subspace)
	for ; len(queue) > 0; queue = queue[1:] {
		k := queue[0]
		if valueAt(isolated, k) || rows.rank(links[k])+rows.tied(k) > rows.rank(append(slices.Clip(links[k]), k)) {
			continue
		}
		for _, l := range links[k] {
			links[l] = slices.DeleteFunc(links[l], func(j int) bool { return j == k })
			queue = append(queue, l)
		}
		links[k] = nil
		isolated = addToSet(isolated, len(links), []int{k})
		alone = append(alone, k)
	}
	slices.Sort(alone)
	return alone
}

// design returns weights for one connected part and their contraction, or nil
// if the rule finds none that are valid.
func (s *Schedule) design(ctx context.Context, survivors *graph.Graph, part []int) (*weights.Matrix, float64) {
	u := s.setting.Subspace.Restrict(part)
	matrix, err := s.rule().Build(ctx, weights.Setting{Graph: survivors.Restrict(part), Subspace: u, Quick: s.outage.restless})
	if err != nil {
		return nil, 0
	}
	p := weights.Inspect(matrix, u)
	if p.Err() != nil || p.Perron != nil {
		return nil, 0
	}
	if strategy.LazinessOf(s.setting.Strategy).Undecided() && p.Lowest < min(strategy.LowestStableEigenvalue, s.setting.Properties.Lowest) {
		matrix = matrix.Lazy()
		p = weights.Inspect(matrix, u)
	}
	return matrix, p.Contraction
}

// rule returns the scenario's rule, unless that is tied to the whole graph.
func (s *Schedule) rule() weights.Rule {
	switch s.setting.Rule.(type) {
	case *weights.File, *weights.Projection, *weights.OutDegree: // the last one's rows need not sum to 1 on a part
		return &weights.Optimal{}
	case *weights.Uniform, *weights.Hastings, *weights.RelativeVariance, *weights.Adaptive:
		// Only those whose columns sum to 1 get here, and they need not on a part.
		if s.setting.Properties.Symmetric {
			return &weights.Metropolis{Rho: 1}
		}
		return &weights.LeastError{}
	}
	return s.setting.Rule
}

// padRow lays a row over some neighbours out over all of the agent's neighbours.
func (s *Schedule) padRow(k int, row plan.Row, over []int) plan.Row {
	height := s.size(row, k)
	values, rest := slices.Clone(row.Values[:height*height]), row.Values[height*height:]
	for _, l := range s.setting.Graph.Neighbours[k] {
		size := height * s.size(row, l)
		if len(over) > 0 && over[0] == l {
			values = append(values, rest[:size]...)
			rest = rest[size:]
			over = over[1:]
		} else {
			values = append(values, make([]float64, size)...)
		}
	}
	return plan.Row{Blocks: row.Blocks, Values: values}
}
