package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/num"
)

// The size of a sketch, in Braille cells of 2 by 4 dots.
const sketchColumns, sketchLines = 60, 7

// Sketch draws a learning curve in text, with ink applied to the curve itself.
// It is empty if there is nothing to draw.
func Sketch(c curve.Curve, ink func(string) string) string {
	const wide, high = 2 * sketchColumns, 4 * sketchLines
	values, top, bottom := make([]float64, wide), math.Inf(-1), math.Inf(1)
	for x := range values {
		from := x*c.Rounds()/wide + 1
		msd, _ := c.Mean(from, max((x+1)*c.Rounds()/wide, from))
		if values[x] = curve.Decibels(msd); num.Finite(values[x]) {
			top, bottom = max(top, values[x]), min(bottom, values[x])
		}
	}
	if top < bottom {
		return ""
	}
	top, bottom = math.Floor(top)+1, math.Floor(bottom)
	cells := slices.Repeat([]rune{0}, sketchColumns*sketchLines)
	dots, before := [2][4]rune{{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}, -1
	for x, value := range values {
		if !num.Finite(value) {
			before = -1
			continue
		}
		y := int(math.Round((top - value) / (top - bottom) * (high - 1)))
		if before < 0 {
			before = y
		}
		for dot := min(y, before+1); dot <= max(y, before-1); dot++ {
			cells[dot/4*sketchColumns+x/2] |= dots[x%2][dot%4]
		}
		before = y
	}

	var text strings.Builder
	for line := range sketchLines {
		axis := "│"
		if line%(sketchLines/2) == 0 {
			axis = fmt.Sprintf("%.0f dB ┤", top-(top-bottom)*float64(line)/(sketchLines-1))
		}
		fmt.Fprintf(&text, "%13s%s\n", axis, ink(braille(cells[line*sketchColumns:][:sketchColumns])))
	}
	fmt.Fprintf(&text, "%13s%s\n%14d%*s\n", "└", strings.Repeat("─", sketchColumns), 1, sketchColumns-1, "round "+Number(c.Rounds()))
	return text.String()
}

func braille(cells []rune) string {
	const blank = '⠀'
	for i := range cells {
		if cells[i] += blank; cells[i] == blank {
			cells[i] = ' '
		}
	}
	return strings.TrimRight(string(cells), " ")
}
