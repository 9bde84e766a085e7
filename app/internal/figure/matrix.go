package figure

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/psimesh/psimesh/coordinator/graph"
)

// maxCells is the most rows that a link matrix is drawn with. Beyond it, agents share a cell.
const maxCells = 120

// layer is links of one colour.
type layer struct {
	name  string
	style draw.LineStyle
	links []graph.Link
}

// linkMatrix marks each link in its receiver's row, in the largest square that fits.
func linkMatrix(c draw.Canvas, agents int, directed bool, layers ...layer) {
	cells := min(agents, maxCells)
	side := min(c.Size().X, c.Size().Y)
	left := c.Center().X - side/2
	top := c.Center().Y + side/2
	cell := side / vg.Length(cells)
	for _, l := range layers {
		marked := make([]bool, cells*cells)
		for _, link := range l.links {
			from, to := link.From*cells/agents, link.To*cells/agents
			marked[to*cells+from] = true
			if !directed {
				marked[from*cells+to] = true
			}
		}
		for row := range cells {
			fillRow(c, l.style.Color, marked[row*cells:][:cells], vg.Point{X: left, Y: top - cell*vg.Length(row+1)}, cell)
		}
	}
	stroke(c, pen(grey, 0.6), box(left, top-side, left+side, top))
}

func fillRow(c draw.Canvas, colour color.Color, marked []bool, corner vg.Point, cell vg.Length) {
	var path vg.Path
	for start, end := 0, 0; start < len(marked); start = end {
		for end < len(marked) && marked[end] == marked[start] {
			end++
		}
		if marked[start] {
			path = append(path, box(corner.X+cell*vg.Length(start), corner.Y, corner.X+cell*vg.Length(end), corner.Y+cell)...)
		}
	}
	fill(c, colour, path)
}
