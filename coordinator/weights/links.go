package weights

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights/design"
	"github.com/psimesh/psimesh/internal/num"
)

// Proposal is a graph with enough links for a subspace.
type Proposal struct {
	Added    []graph.Link
	Graph    *graph.Graph
	Subspace *subspace.Subspace
}

const (
	maxProposalSteps = 60
	// On a small graph, the first steps solve for several candidates and keep the best.
	compared         = 8
	maxComparedRows  = 100
	maxComparedSteps = 24
	// Taking links out again costs a solve each, so it is done only up to this many links × rows².
	maxPruningWork = 4e6
	// nearby is how many of its nearest rows a weak one chooses among.
	nearby = 24
)

// ProposeLinks adds few links to a graph, so that it has weights with at least the
// given gap. The search is greedy, and does not promise the fewest. If rebuild is
// not nil, the subspace follows the graph, as that of its Laplacian does.
func ProposeLinks(ctx context.Context, s Setting, gap float64, rebuild func(*graph.Graph) (*subspace.Subspace, error)) (*Proposal, error) {
	if err := cmp.Or(s.needSubspace("optimal"), s.needTwoWay("proposing links")); err != nil {
		return nil, err
	}
	search := linkSearch{Setting: s, gap: max(gap, design.MinGap), rebuild: rebuild}
	var added []graph.Link
	for step := range maxProposalSteps {
		proposal, result, enough, err := search.try(ctx, added, search.enough())
		if err != nil {
			return nil, err
		}
		if enough {
			return search.prune(ctx, proposal)
		}
		search.Subspace = proposal.Subspace
		count, compare := 1+step*step/16, search.rows() <= maxComparedRows && step < maxComparedSteps
		if compare {
			count = compared
		}
		links, needed := search.next(proposal.Graph, result, count)
		if compare && !needed && len(links) > 0 {
			if links, err = search.best(ctx, added, links); err != nil {
				return nil, err
			}
		}
		added = append(added, links...)
	}
	return nil, fmt.Errorf("%d more links did not give a gap of %.2g; use a lower rank, or allow more rounds", len(added), gap)
}

type linkSearch struct {
	Setting
	gap     float64
	rebuild func(*graph.Graph) (*subspace.Subspace, error)
}

// enough has a margin for what the final solve may miss of the best gap.
func (s linkSearch) enough() design.Goal { return design.Goal{Enough: 1.02 * s.gap} }

func (s linkSearch) rows() int { return newLayout(s.Subspace.Dims, s.Subspace.Blocks).size() }

// best returns the one candidate that gives the largest gap, or the first if none gives any.
func (s linkSearch) best(ctx context.Context, added, candidates []graph.Link) ([]graph.Link, error) {
	best, bestGap := 0, 0.0
	for at, link := range candidates {
		_, result, _, err := s.try(ctx, append(slices.Clip(added), link), design.Goal{Accuracy: 0.03})
		if err != nil {
			return nil, err
		}
		if result.gap > bestGap {
			best, bestGap = at, result.gap
		}
	}
	return candidates[best : best+1], nil
}

// try reports whether some added links are enough.
func (s linkSearch) try(ctx context.Context, added []graph.Link, goal design.Goal) (p *Proposal, result *designed, enough bool, err error) {
	defined := true
	if len(added) > 0 {
		g := graph.New(s.Graph.Names, append(s.Graph.Links(), added...), false)
		g.Positions, g.Spherical = s.Graph.Positions, s.Graph.Spherical
		s.Graph = g
	}
	if s.rebuild != nil {
		// Where the links leave two eigenvalues equal, the last subspace guides the choice of one more.
		u, err := s.rebuild(s.Graph)
		defined = err == nil
		if defined {
			s.Subspace = u
		}
	}
	if result, err = s.design(ctx, goal); err != nil {
		return nil, nil, false, err
	}
	return &Proposal{Added: added, Graph: s.Graph, Subspace: s.Subspace}, result, defined && result.gap >= s.gap, nil
}

// next chooses links to add: those that are plainly needed, or else the count that help most.
func (s linkSearch) next(g *graph.Graph, result *designed, count int) (links []graph.Link, needed bool) {
	add := func(p *part, i, j int) {
		k, l := p.agents[i], p.agents[j]
		if link := (graph.Link{From: min(k, l), To: max(k, l)}); k != l && !g.Hears(k, l) && !slices.Contains(links, link) {
			links = append(links, link)
		}
	}
	worst := result.parts[result.worst]
	if pieces := worst.pieces(); len(pieces) > 1 {
		for _, piece := range pieces[1:] {
			i := slices.MinFunc(piece, func(a, b int) int { return len(worst.Neighbours[a]) - len(worst.Neighbours[b]) })
			near := worst.nearest(g, i)
			add(worst, i, near[slices.IndexFunc(near, func(j int) bool { return !slices.Contains(piece, j) })])
		}
		return links, true
	}
	for _, pair := range worst.supports(g, s.enough().Enough) {
		add(worst, pair[0], pair[1])
	}
	if len(links) > 0 {
		return links, true
	}
	used := make([]bool, len(worst.rows))
	for _, pair := range result.solutions[result.worst].Wanted {
		if i, j := pair[0], pair[1]; !used[i] && !used[j] && len(links) < count {
			used[i], used[j] = true, true
			add(worst, i, j)
		}
	}
	return links, false
}

// supports returns one more link for each row whose neighbourhood rules out the gap.
func (p *part) supports(g *graph.Graph, gap float64) [][2]int {
	var pairs [][2]int
	ceilings := p.Ceilings()
	for i := range ceilings {
		if ceilings[i] >= gap {
			continue
		}
		candidates := slices.DeleteFunc(p.nearest(g, i), func(j int) bool { return slices.Contains(p.Around(i), j) })
		best, bestScore := -1, -1.0
		for _, j := range candidates[:min(len(candidates), nearby)] {
			// A link between two weak rows serves both.
			score := p.CeilingWith(i, j)
			if score < design.MinGap {
				score = 0
			}
			if ceilings[j] < gap {
				score = 2*score + gap
			}
			if score > bestScore {
				best, bestScore = j, score
			}
		}
		if best >= 0 {
			pairs = append(pairs, [2]int{i, best})
			ceilings[best] = 1
		}
	}
	return pairs
}

// nearest returns the part's rows in the order of their agents' distance from that of row i.
func (p *part) nearest(g *graph.Graph, i int) []int {
	hops := slices.Repeat([]int{g.Agents()}, g.Agents())
	hops[p.agents[i]] = 0
	for queue := []int{p.agents[i]}; len(queue) > 0; queue = queue[1:] {
		for _, l := range g.Neighbours[queue[0]] {
			if hops[l] == g.Agents() {
				hops[l] = hops[queue[0]] + 1
				queue = append(queue, l)
			}
		}
	}
	rows := num.UpTo(len(p.rows))
	slices.SortStableFunc(rows, func(a, b int) int { return hops[p.agents[a]] - hops[p.agents[b]] })
	return rows
}

// prune takes out the added links that later ones made needless.
func (s linkSearch) prune(ctx context.Context, p *Proposal) (*Proposal, error) {
	if len(p.Added)*s.rows()*s.rows() > maxPruningWork {
		return p, nil
	}
	for at := 0; at < len(p.Added); {
		fewer, _, enough, err := s.try(ctx, slices.Delete(slices.Clone(p.Added), at, at+1), s.enough())
		switch {
		case err != nil:
			return nil, err
		case enough:
			p = fewer
		default:
			at++
		}
	}
	return p, nil
}
