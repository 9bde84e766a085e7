package compare

import (
	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/report"
)

// scoreFigures overlays the groups' curves of loss, accuracy and the like.
func (c *Comparison) scoreFigures(groups []Group) ([]*figure.Figure, error) {
	groups, heading := c.groupsToDraw(groups)
	var lines []figure.Scored
	for _, g := range groups {
		if g.Completed == 0 {
			continue // a diverged curve would flatten the others
		}
		l := figure.Scored{Name: c.curveName(g)}
		var clocks []figure.Clock
		for _, r := range g.drawn() {
			run, err := report.ReadRun(c.Dir(&r))
			if err != nil {
				return nil, err
			}
			l.Curves = append(l.Curves, run.Curve)
			clocks = append(clocks, run.Clock())
		}
		l.Clock = figure.MeanClock(clocks)
		lines = append(lines, l)
	}
	return figure.Scores(lines, nil, heading, c.Plot), nil
}
