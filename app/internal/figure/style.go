package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/psimesh/psimesh/internal/format"
)

// The series' colours are those of Okabe and Ito, which colour-blind readers can tell apart.
var (
	blue      = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	vermilion = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	green     = color.NRGBA{0x00, 0x9e, 0x73, 0xff}
	purple    = color.NRGBA{0xcc, 0x79, 0xa7, 0xff}
	orange    = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	sky       = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}
	black     = color.NRGBA{0x22, 0x22, 0x22, 0xff}
	grey      = color.NRGBA{0x88, 0x88, 0x88, 0xff}
	silver    = color.NRGBA{0xc4, 0xc8, 0xcc, 0xff}
	lightGrey = color.NRGBA{0xe8, 0xe8, 0xe8, 0xff}
	white     = color.NRGBA{0xff, 0xff, 0xff, 0xff}

	palette = []color.NRGBA{blue, vermilion, green, purple, orange, sky, black, grey}
)

const textSize, smallText = 10, 8.5

func translucent(colour color.NRGBA, alpha uint8) color.NRGBA {
	colour.A = alpha
	return colour
}

func pen(colour color.Color, width vg.Length, dashes ...vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: width, Dashes: dashes}
}

func textStyle(size vg.Length, x text.XAlignment) text.Style {
	return text.Style{
		Color: black, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		XAlign: x, YAlign: text.YCenter, Handler: plot.DefaultTextHandler,
	}
}

// label makes a user's text fit to draw.
func label(s string, most int) string {
	runes := []rune(format.Printable(s))
	for i, r := range runes {
		if r == 0xfffe || r == 0xffff { // XML has no place for these
			runes[i] = '\ufffd'
		}
	}
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	return string(runes)
}

// drawable leaves room below the largest float64 for the arithmetic of an axis.
func drawable(x float64) bool { return math.Abs(x) < 1e300 }

func segment(from, to vg.Point) vg.Path {
	return vg.Path{{Type: vg.MoveComp, Pos: from}, {Type: vg.LineComp, Pos: to}}
}

func box(left, bottom, right, top vg.Length) vg.Path {
	return vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}.Path()
}

// disc has no more corners than its size shows, since figures hold thousands.
func disc(centre vg.Point, radius vg.Length) (path vg.Path) {
	corners := min(3+2*int(radius+0.5), 24)
	path.Move(centre.Add(vg.Point{X: radius}))
	for i := 1; i < corners; i++ {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(corners))
		path.Line(centre.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(radius)))
	}
	path.Close()
	return path
}

func cross(centre vg.Point, radius vg.Length) vg.Path {
	up, down := vg.Point{X: radius, Y: radius}, vg.Point{X: radius, Y: -radius}
	return append(segment(centre.Sub(up), centre.Add(up)), segment(centre.Sub(down), centre.Add(down))...)
}

// legendEntry is one entry of a legend. Without a swatch it is a heading.
type legendEntry struct {
	text   string
	swatch func(c draw.Canvas, centre vg.Point)
}

func lineEntry(text string, style draw.LineStyle) legendEntry {
	return legendEntry{text, func(c draw.Canvas, at vg.Point) {
		stroke(c, style, segment(at.Sub(vg.Point{X: 10}), at.Add(vg.Point{X: 10})))
	}}
}

func dotEntry(text string, colour color.Color) legendEntry {
	return legendEntry{text, func(c draw.Canvas, at vg.Point) { fill(c, colour, disc(at, 3)) }}
}

// legend runs along the top, where it can hide no data. It returns the room below it.
func legend(c draw.Canvas, legendEntries []legendEntry) draw.Canvas {
	const lineHeight, swatchWidth, space, maxLines = 12, 24, 10, 14
	const otherFonts = 1.1 // a reader of the SVG may have only a wider one
	if len(legendEntries) == 0 {
		return c
	}
	style := textStyle(smallText, text.XLeft)
	at := vg.Point{X: c.Min.X, Y: c.Max.Y - lineHeight/2}
	lines := 1
	for _, k := range legendEntries {
		words := label(k.text, 72)
		width := style.Width(words) * otherFonts
		if at.X > c.Min.X && at.X+swatchWidth+width > c.Max.X {
			lines++
			if lines > maxLines {
				c.FillText(style, at, "…")
				break
			}
			at = vg.Point{X: c.Min.X, Y: at.Y - lineHeight}
		}
		if k.swatch != nil {
			k.swatch(c, at.Add(vg.Point{X: swatchWidth/2 - 1}))
			at.X += swatchWidth
		}
		c.FillText(style, at, words)
		at.X += width + space
	}
	c.Max.Y = at.Y - lineHeight
	return c
}
