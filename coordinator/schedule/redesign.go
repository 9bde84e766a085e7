package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/proto/plan"
)

// maxDesigns bounds the designs kept for when an outage comes round again.
const maxDesigns = 32

// design is the weights of one connected part, or nil if it has no valid ones.
type design struct {
	matrix      *weights.Matrix
	contraction float64
}

// redesign applies the scenario's rule to each part of the surviving graph, with
// the subspace cut to that part.
func (s *Schedule) redesign(ctx context.Context) ([]plan.Row, string, error) {
	links := s.survivors()
	if _, directed := s.setting.Strategy.(learn.PushesMass); directed {
		rows, message := s.fold()
		return rows, message, nil
	}
	alone := s.shedWeak(links)
	rows, parts := make([]plan.Row, len(links)), connected(links)
	designed, worst, failed := 0, 0.0, []int(nil)
	for _, part := range parts {
		d, err := s.design(ctx, part, links)
		if err != nil {
			return nil, "", err
		}
		if d.matrix == nil {
			failed = append(failed, part...)
			continue
		}
		designed, worst = designed+len(part), max(worst, d.contraction)
		for i, k := range part {
			rows[k], links[k] = s.spread(k, d.matrix.Rows[i], links[k]), nil
		}
	}
	for k, row := range s.overCliques(links) {
		if rows[k].Values == nil {
			rows[k] = row
		}
	}

	message := fmt.Sprintf("the weights are redesigned for %s in %s, with a contraction of %.6f", count(designed, "agent"), count(len(parts), "part"), worst)
	if designed == 0 {
		message = "the weights cannot be redesigned"
	}
	if failed != nil {
		slices.Sort(failed)
		message += fmt.Sprintf("; no valid weights were found for %s, which combine only within cliques: that is stable, but enforces less of the subspace", s.list(failed))
	}
	if alone != nil {
		message += fmt.Sprintf("; no valid weights exist for %s, left with too few neighbours for the subspace and so learning alone", s.list(alone))
	}
	return rows, message, nil
}

// shedWeak cuts off, and returns, the agents that are up but cannot meet AU = U
// with any row but the identity's. One such would rule out weights for all.
func (s *Schedule) shedWeak(links [][]int) (alone []int) {
	queue := make([]int, len(links))
	for k := range queue {
		queue[k] = k
	}
	shed, rows := slices.Clone(s.outage.down), s.basisRows()
	for ; len(queue) > 0; queue = queue[1:] {
		k := queue[0]
		if at(shed, k) || rows.rank(links[k])+len(rows[k]) > rows.rank(append(slices.Clip(links[k]), k)) {
			continue
		}
		for _, l := range links[k] {
			links[l], queue = slices.DeleteFunc(links[l], func(j int) bool { return j == k }), append(queue, l)
		}
		links[k], shed, alone = nil, marked(shed, len(links), []int{k}), append(alone, k)
	}
	slices.Sort(alone)
	return alone
}

// connected lists the parts that have links, each in rising order.
func connected(links [][]int) (parts [][]int) {
	seen := make([]bool, len(links))
	for k := range links {
		if seen[k] || len(links[k]) == 0 {
			continue
		}
		part := []int{k}
		seen[k] = true
		for i := 0; i < len(part); i++ {
			for _, l := range links[part[i]] {
				if !seen[l] {
					seen[l], part = true, append(part, l)
				}
			}
		}
		slices.Sort(part)
		parts = append(parts, part)
	}
	return parts
}

func (s *Schedule) design(ctx context.Context, part []int, links [][]int) (design, error) {
	g := &graph.Graph{Names: s.names(part), Neighbours: make([][]int, len(part))}
	for i, k := range part {
		for _, l := range links[k] {
			j, _ := slices.BinarySearch(part, l)
			g.Neighbours[i] = append(g.Neighbours[i], j)
		}
	}
	key := fmt.Sprint(part, g.Neighbours)
	d, known := s.repair.designs[key]
	if known {
		return d, nil
	}

	u := s.setting.Subspace.Restrict(part)
	matrix, err := s.rule().Build(ctx, weights.Setting{Graph: g, Subspace: u, Quick: s.outage.restless})
	if ctx.Err() != nil {
		return d, errors.Join(ctx.Err(), err)
	}
	if err == nil {
		if p := weights.Inspect(matrix, u); p.Err() == nil {
			d = design{matrix, p.Contraction}
		}
	}
	if s.repair.designs == nil || len(s.repair.designs) == maxDesigns {
		s.repair.designs = map[string]design{}
	}
	s.repair.designs[key] = d
	return d, nil
}

// rule returns the scenario's rule, unless that is tied to the whole graph.
func (s *Schedule) rule() weights.Rule {
	switch s.setting.Rule.(type) {
	case *weights.File, *weights.Projection:
		return &weights.Optimal{}
	}
	return s.setting.Rule
}

// spread lays a row over some neighbours out over all of the agent's neighbours.
func (s *Schedule) spread(k int, row plan.Row, over []int) plan.Row {
	height := s.size(row, k)
	values, rest := slices.Clone(row.Values[:height*height]), row.Values[height*height:]
	for _, l := range s.setting.Graph.Neighbours[k] {
		size := height * s.size(row, l)
		if len(over) > 0 && over[0] == l {
			values, rest, over = append(values, rest[:size]...), rest[size:], over[1:]
		} else {
			values = append(values, make([]float64, size)...)
		}
	}
	return plan.Row{Blocks: row.Blocks, Values: values}
}
