package graph

import (
	"errors"
	"math"

	"github.com/psimesh/psimesh/proto/section"
)

// Grid is a square lattice, numbered row by row.
type Grid struct {
	Agents  int  `json:"agents,omitempty" doc:"the number of agents; alone, it gives a grid as near to square as can be" min:"1"`
	Rows    int  `json:"rows,omitempty" doc:"the number of rows" min:"1"`
	Columns int  `json:"columns,omitempty" doc:"the number of columns" min:"1"`
	Wrap    bool `json:"wrap,omitempty" doc:"join opposite sides, to make a torus"`
	Sampling
}

// Build implements Source.
func (s *Grid) Build(Setting) (*Graph, error) {
	agents, columns, err := s.shape()
	if err != nil {
		return nil, err
	}
	var links []Link
	positions := make([][]float64, agents)
	for k := range agents {
		column := k % columns
		positions[k] = []float64{float64(column), float64(k / columns)}
		if column+1 < columns && k+1 < agents {
			links = append(links, Link{From: k, To: k + 1})
		} else if s.Wrap {
			links = append(links, Link{From: k, To: k - column})
		}
		if k+columns < agents {
			links = append(links, Link{From: k, To: k + columns})
		} else if s.Wrap {
			links = append(links, Link{From: k, To: column})
		}
	}
	g := New(Numbered(agents), links, false)
	g.Positions = positions
	if agents%columns != 0 {
		g.notef("the grid has %d columns, and only %d agents in its last row", columns, agents%columns)
	}
	return g, nil
}

func (s *Grid) shape() (agents, columns int, err error) {
	agents, columns = s.Agents, s.Columns
	switch {
	case s.Rows > 0 && columns > 0:
		product := min(s.Rows, MaxAgents+1) * min(columns, MaxAgents+1)
		if agents > 0 && agents != product {
			return 0, 0, section.Errorf("agents", "%d rows of %d do not make %d agents; leave one of the three out", s.Rows, columns, agents)
		}
		agents = product
	case agents == 0:
		return 0, 0, errors.New("a grid needs agents, or rows and columns")
	case s.Rows > 0:
		columns = (agents-1)/s.Rows + 1
	case columns == 0:
		columns = squareColumns(min(agents, MaxAgents))
	}
	return agents, columns, checkSize(agents, 0)
}

// squareColumns prefers a full rectangle, unless it would be over three times as wide as tall.
func squareColumns(agents int) int {
	side := int(math.Ceil(math.Sqrt(float64(agents))))
	for columns := side; columns*columns <= 3*agents; columns++ {
		if agents%columns == 0 {
			return columns
		}
	}
	return side
}
