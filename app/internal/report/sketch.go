package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/interp"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
)

// The size of a sketch, in Braille cells of 2 by 4 dots, and in dots.
const (
	sketchColumns, sketchLines = 60, 7
	dotColumns, dotRows        = 2 * sketchColumns, 4 * sketchLines
)

// Sketch draws a learning curve in text, with colour applied to the curve itself.
// It is empty if there is nothing to draw.
func Sketch(c curve.Curve, colour func(string) string) string {
	values := make([]float64, dotColumns)
	top, bottom := math.Inf(-1), math.Inf(1)
	for x := range values {
		from := x*c.Rounds()/dotColumns + 1
		msd, _ := c.Mean(from, max((x+1)*c.Rounds()/dotColumns, from))
		values[x] = curve.Decibels(msd)
		if num.Finite(values[x]) {
			top, bottom = max(top, values[x]), min(bottom, values[x])
		}
	}
	if top < bottom {
		return ""
	}
	return sketch(values, math.Floor(top)+1, math.Floor(bottom), "%.0f dB", c.Rounds(), colour)
}

// SketchScore is like Sketch, for the curve's leading score.
func SketchScore(c curve.Curve, colour func(string) string) string {
	name := c.LeadingScore()
	rounds, scores := c.Scored(name)
	var line interp.PiecewiseLinear
	if len(rounds) < 2 || !num.Finite(slices.Max(scores)-slices.Min(scores)) || slices.Min(scores) == slices.Max(scores) || line.Fit(rounds, scores) != nil {
		return ""
	}
	values := make([]float64, dotColumns)
	for x := range values {
		values[x] = math.NaN()
		if round := float64((x+1)*c.Rounds()) / dotColumns; round >= rounds[0] {
			values[x] = line.Predict(round)
		}
	}
	heading := fmt.Sprintf("%13s%s\n", "", format.Printable(figure.ScoreLabel(name)))
	return heading + sketch(values, slices.Max(scores), slices.Min(scores), "%.3g", c.Rounds(), colour)
}

func sketch(values []float64, top, bottom float64, tick string, rounds int, colour func(string) string) string {
	cells := slices.Repeat([]rune{0}, sketchColumns*sketchLines)
	dots, before := [2][4]rune{{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}, -1
	for x, value := range values {
		if !num.Finite(value) {
			before = -1
			continue
		}
		y := int(math.Round((top - value) / (top - bottom) * (dotRows - 1)))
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
			axis = fmt.Sprintf(tick+" ┤", top-(top-bottom)*float64(line)/(sketchLines-1))
		}
		fmt.Fprintf(&text, "%13s%s\n", axis, colour(braille(cells[line*sketchColumns:][:sketchColumns])))
	}
	fmt.Fprintf(&text, "%13s%s\n%14d%*s\n", "└", strings.Repeat("─", sketchColumns), 1, sketchColumns-1, "round "+Number(rounds))
	return text.String()
}

func braille(cells []rune) string {
	const blank = '⠀'
	for i := range cells {
		cells[i] += blank
		if cells[i] == blank {
			cells[i] = ' '
		}
	}
	return strings.TrimRight(string(cells), " ")
}
