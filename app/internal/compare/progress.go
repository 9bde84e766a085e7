package compare

import "github.com/psimesh/psimesh/app/internal/figure"

// LeadingCurves overlays the runs that have ended so far: their learning curves,
// or else their leading score. It is nil if there is nothing to draw.
func (c *Comparison) LeadingCurves() *figure.Figure {
	groups := c.Kept()
	figures, _ := c.curveFigures(groups, nil) // the report tells of a run that cannot be read
	if len(figures) == 0 {
		figures, _ = c.scoreFigures(groups)
	}
	if len(figures) == 0 {
		return nil
	}
	return figures[0]
}
