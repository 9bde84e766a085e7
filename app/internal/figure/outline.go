package figure

import (
	"sync"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// outlined draws text as filled paths. That is several times faster than
// embedding a font in each PDF, and reaches beyond Latin-1.
type outlined struct{ vg.Canvas }

// glyph is a character's outline and advance, in ems.
type glyph struct {
	index   sfnt.GlyphIndex
	path    vg.Path
	advance vg.Length
}

// glyphs holds the glyph of each rune met so far. Figures use one font.
var glyphs sync.Map

// em is the size at which outlines are loaded.
const em = fixed.Int26_6(2048)

func (o outlined) FillString(face font.Face, at vg.Point, text string) {
	var path vg.Path
	var buffer sfnt.Buffer
	var before sfnt.GlyphIndex
	size := face.Font.Size
	for _, r := range text {
		g := glyphOf(face.Face, r)
		kern, _ := face.Face.Kern(&buffer, before, g.index, em, xfont.HintingNone) // 0 if the pair has none
		at.X += size * vg.Length(kern) / vg.Length(em)
		for _, part := range g.path {
			moved := vg.PathComp{Type: part.Type, Pos: at.Add(part.Pos.Scale(size))}
			for _, control := range part.Control {
				moved.Control = append(moved.Control, at.Add(control.Scale(size)))
			}
			path = append(path, moved)
		}
		at.X, before = at.X+size*g.advance, g.index
	}
	if len(path) > 0 {
		o.Fill(path)
	}
}

// glyphOf gives a character that the font lacks its placeholder.
func glyphOf(f *sfnt.Font, r rune) *glyph {
	if known, ok := glyphs.Load(r); ok {
		return known.(*glyph)
	}
	g := &glyph{}
	g.index, _ = f.GlyphIndex(nil, r)
	advance, _ := f.GlyphAdvance(nil, g.index, em, xfont.HintingNone)
	segments, _ := f.LoadGlyph(nil, g.index, em, nil)
	g.advance = vg.Length(advance) / vg.Length(em)
	var last vg.Point
	for _, s := range segments {
		var p [3]vg.Point
		for i, arg := range s.Args {
			p[i] = vg.Point{X: vg.Length(arg.X), Y: -vg.Length(arg.Y)}.Scale(1 / vg.Length(em))
		}
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			g.path.Move(p[0])
		case sfnt.SegmentOpLineTo:
			g.path.Line(p[0])
		case sfnt.SegmentOpQuadTo: // PDF has only cubic curves
			g.path.CubeTo(last.Add(p[0].Scale(2)).Scale(1.0/3), p[1].Add(p[0].Scale(2)).Scale(1.0/3), p[1])
		case sfnt.SegmentOpCubeTo:
			g.path.CubeTo(p[0], p[1], p[2])
		}
		last = g.path[len(g.path)-1].Pos
	}
	glyphs.Store(r, g)
	return g
}
