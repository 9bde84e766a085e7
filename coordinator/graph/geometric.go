package graph

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
)

// Geometric scatters agents over the unit square, and links those within a radius.
type Geometric struct {
	Size
	Radius float64 `json:"radius,omitempty" doc:"the longest link; by default √(2 ln N / πN), which is nearly always connected" above:"0"`
	Trim
}

// Build implements Source.
func (s *Geometric) Build(setting Setting) (*Graph, error) {
	n := float64(s.Agents)
	ample := math.Sqrt(2 * math.Log(n) / (math.Pi * n))
	radius := cmp.Or(s.Radius, ample)
	if err := checkSize(s.Agents, pairs(s.Agents)*min(1, math.Pi*radius*radius)); err != nil {
		return nil, err
	}
	return s.draw(setting, fmt.Sprintf("raise radius to about %.2g", ample), func(r *rand.Rand) *Graph {
		positions := make([][]float64, s.Agents)
		for k := range positions {
			positions[k] = []float64{r.Float64(), r.Float64()}
		}
		g := New(Numbered(s.Agents), newKDTree(positions).linksWithin(radius, math.MaxInt), false)
		g.Positions = positions
		return g
	})
}
