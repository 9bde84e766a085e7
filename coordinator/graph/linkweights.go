package graph

import "slices"

// Weight returns the weight of the link on which k hears l, which is 1 in a graph without weights.
func (g *Graph) Weight(k, l int) float64 {
	i, found := slices.BinarySearch(g.Neighbours[k], l)
	switch {
	case !found:
		return 0
	case g.Weights == nil:
		return 1
	}
	return g.Weights[k][i]
}

// setWeights sets the weights. Those of repeated links add up. In an undirected
// graph, a link that is listed in both directions gets the mean of the two.
func (g *Graph) setWeights(links []Link, weights []float64) {
	g.Weights = make([][]float64, g.Agents())
	listed := make([][]bool, g.Agents())
	for k, neighbours := range g.Neighbours {
		g.Weights[k] = make([]float64, len(neighbours))
		listed[k] = make([]bool, len(neighbours))
	}
	for n, link := range links {
		if i, found := slices.BinarySearch(g.Neighbours[link.To], link.From); found {
			g.Weights[link.To][i] += weights[n]
			listed[link.To][i] = true
		}
	}
	if g.Directed {
		return
	}
	for _, link := range g.Links() {
		k, l := link.To, link.From
		i, _ := slices.BinarySearch(g.Neighbours[k], l)
		j, _ := slices.BinarySearch(g.Neighbours[l], k)
		weight := g.Weights[k][i] + g.Weights[l][j]
		if listed[k][i] && listed[l][j] {
			weight /= 2
		}
		g.Weights[k][i] = weight
		g.Weights[l][j] = weight
	}
}

// Undirected returns the graph in which every link goes both ways.
func (g *Graph) Undirected() *Graph {
	if !g.Directed {
		return g
	}
	links := g.Links()
	both := New(g.Names, links, false)
	if g.Weights != nil {
		both.setWeights(links, slices.Concat(g.Weights...))
	}
	return both
}
