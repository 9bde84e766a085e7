package figure

import (
	"iter"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// columnWidth is about the width of a line, so thinning to it changes nothing that can be seen.
const columnWidth = 1

// columns splits a line into its stretches within one column.
func columns(line []vg.Point) iter.Seq[[]vg.Point] {
	return func(yield func([]vg.Point) bool) {
		for start, end := 0, 0; start < len(line); start = end {
			for end < len(line) && math.Abs(float64(line[end].X-line[start].X)) < columnWidth {
				end++
			}
			if !yield(line[start:end]) {
				return
			}
		}
	}
}

// extremes keeps the lowest and the highest point of each column, so that no spike is lost.
func extremes(line []vg.Point) (kept []vg.Point) {
	for column := range columns(line) {
		low, high := 0, 0
		for i, p := range column {
			if p.Y < column[low].Y {
				low = i
			} else if p.Y > column[high].Y {
				high = i
			}
		}
		kept = append(kept, column[min(low, high)])
		if low != high {
			kept = append(kept, column[max(low, high)])
		}
	}
	return kept
}

// means keeps the middle of each column, so that thinning does not widen a band.
func means(line []vg.Point) (kept []vg.Point) {
	for column := range columns(line) {
		var sum vg.Point
		for _, p := range column {
			sum = sum.Add(p)
		}
		kept = append(kept, sum.Scale(1/vg.Length(len(column))))
	}
	return kept
}

// thinned returns what is stroked of a line. Dashes would be lost in a zigzag within each column.
func thinned(line []vg.Point, style draw.LineStyle) []vg.Point {
	const spike = 12 // points
	if style.Dashes == nil {
		return extremes(line)
	}
	var kept []vg.Point
	for column := range columns(line) {
		ends := extremes(column)
		if math.Abs(float64(ends[0].Y-ends[len(ends)-1].Y)) < spike {
			ends = means(column)
		}
		kept = append(kept, ends...)
	}
	return kept
}
