package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// ErdosRenyi links each pair independently.
type ErdosRenyi struct {
	Size
	Probability float64 `json:"probability" doc:"the chance that a pair is linked" min:"0" max:"1" required:"true"`
	Directed    bool    `json:"directed,omitempty" doc:"draw the two directions of a pair apart"`
	Trim
}

// Build implements Source.
func (e *ErdosRenyi) Build(setting Setting) (*Graph, error) {
	n := float64(e.Agents)
	expected := e.Probability * pairs(e.Agents)
	if e.Directed {
		expected *= 2
	}
	if err := checkSize(e.Agents, expected); err != nil {
		return nil, err
	}
	advice := fmt.Sprintf("raise probability to about %.2g", min(1, (math.Log(n)+2)/n))
	return e.draw(setting, advice, func(r *rand.Rand) *Graph {
		links := e.links(r)
		if e.Directed {
			for _, link := range e.links(r) {
				links = append(links, Link{From: link.To, To: link.From})
			}
		}
		return New(Numbered(e.Agents), links, e.Directed)
	})
}

// links skips over the unlinked pairs, whose runs are geometric, and so takes
// time in proportion to the links.
func (e *ErdosRenyi) links(r *rand.Rand) (links []Link) {
	rate := -math.Log1p(-e.Probability)
	for next := (Link{To: 1}); ; next.From++ {
		skip := r.ExpFloat64() / rate
		if !(0 <= skip && skip < pairs(e.Agents)) {
			return links
		}
		for next.From += int(skip); next.From >= next.To && next.To < e.Agents; next.To++ {
			next.From -= next.To
		}
		if next.To >= e.Agents {
			return links
		}
		links = append(links, next)
	}
}
