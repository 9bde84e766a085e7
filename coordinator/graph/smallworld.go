package graph

import (
	"math/rand/v2"

	"github.com/psimesh/psimesh/proto/section"
)

// SmallWorld is the Watts–Strogatz graph: a ring, some of whose links have one end moved at random.
type SmallWorld struct {
	Size
	Degree      int     `json:"degree" doc:"the mean number of neighbours, which must be even" min:"2"`
	Probability float64 `json:"probability" doc:"the chance that a link is rewired" min:"0" max:"1"`
	Trim
}

// Build implements Source.
func (s *SmallWorld) Build(setting Setting) (*Graph, error) {
	n := s.Agents
	if err := checkSize(n, float64(n)*float64(min(s.Degree, n))/2); err != nil {
		return nil, err
	}
	if s.Degree%2 != 0 || s.Degree >= n {
		return nil, section.Errorf("degree", "want an even degree below the number of agents, %d, not %d", n, s.Degree)
	}
	return s.draw(setting, "raise degree", func(r *rand.Rand) *Graph {
		links := ringLinks(n, s.Degree/2)
		have, degrees := make(linkSet, len(links)), make([]int, n)
		for _, link := range links {
			have.add(link)
			degrees[link.From], degrees[link.To] = s.Degree, s.Degree
		}
		for i, link := range links {
			if r.Float64() >= s.Probability || degrees[link.From] == n-1 {
				continue
			}
			for !have.add(links[i]) {
				links[i].To = r.IntN(n)
			}
			have.remove(link)
			degrees[link.To]--
			degrees[links[i].To]++
		}
		return New(Numbered(n), links, false)
	})
}
