// Package figure draws every figure once, for the dashboard, the report and the
// SVG, PDF and PNG files. Users' text is shortened and made printable here.
package figure

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"io"

	"git.sr.ht/~sbinet/gg"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Sizes are in points. A figure of one panel is six inches wide.
const (
	panelWidth, panelHeight = 432, 270
	margin                  = 6
	pngDPI                  = 144
)

// Figure can be drawn in any format, by several goroutines at once.
type Figure struct {
	Name    string // of its files
	Title   string // shown beside it, since papers want none in it
	Caption string

	width, height vg.Length
	draw          func(draw.Canvas)
	chart         *Chart // if that is all it is
}

// Wide reports whether the figure needs the whole width of a page.
func (f *Figure) Wide() bool { return f.width > 1.5*panelWidth }

func (f *Figure) drawOn(c vg.Canvas) { f.draw(draw.NewCanvas(c, f.width, f.height)) }

// SVG returns an svg element, which may stand in a page as it is.
func (f *Figure) SVG() []byte {
	c := vgsvg.New(f.width, f.height)
	f.drawOn(c)
	var out bytes.Buffer
	_, _ = c.WriteTo(&out) // to memory
	svg := out.Bytes()[bytes.Index(out.Bytes(), []byte("<svg")):]
	// Arial has the same widths, and most readers have one of them.
	return bytes.ReplaceAll(svg, []byte(`"font-family:Liberation Sans;`), []byte(`"font-family:Liberation Sans,Arial,sans-serif;`))
}

// WritePDF writes the figure with its text as outlines, so that it needs no fonts.
func (f *Figure) WritePDF(w io.Writer) error {
	c := vgpdf.New(f.width, f.height)
	f.drawOn(outlined{c})
	_, err := c.WriteTo(w)
	return err
}

// WritePNG writes the figure on white.
func (f *Figure) WritePNG(w io.Writer) error {
	pixels := image.NewRGBA(image.Rect(0, 0, int(f.width.Dots(pngDPI)), int(f.height.Dots(pngDPI))))
	pen := gg.NewContextForRGBA(pixels)
	pen.SetLineCapButt()
	pen.SetLineJoinBevel()
	pen.InvertY()
	f.drawOn(outlined{vgimg.NewWith(vgimg.UseImageWithContext(pixels, pen), vgimg.UseDPI(pngDPI))})
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, pixels)
}

// panels sets drawings side by side, each of the given size.
func panels(width, height vg.Length, drawings ...func(draw.Canvas)) *Figure {
	return &Figure{width: width * vg.Length(len(drawings)), height: height, draw: func(c draw.Canvas) {
		for i, drawing := range drawings {
			c.Min.X, c.Max.X = width*vg.Length(i), width*vg.Length(i+1)
			drawing(draw.Crop(c, margin, -margin, margin, -margin))
		}
	}}
}

func (f *Figure) named(name, title, caption string) *Figure {
	f.Name = name
	f.Title = title
	f.Caption = caption
	return f
}

func fill(c vg.Canvas, colour color.Color, path vg.Path) {
	if len(path) > 0 {
		c.SetColor(colour)
		c.Fill(path)
	}
}

func stroke(c draw.Canvas, style draw.LineStyle, path vg.Path) {
	if len(path) > 0 {
		c.SetLineStyle(style)
		c.Stroke(path)
	}
}
