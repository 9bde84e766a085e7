package compare

import (
	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/coordinator/result"
)

// scoreFigures overlays the groups' curves of loss, accuracy and the like.
func (c *Comparison) scoreFigures(groups []Group) ([]*figure.Figure, error) {
	groups, heading := c.fewer(groups)
	var lines []figure.Scored
	for _, g := range groups {
		if g.Completed == 0 {
			continue // a diverged curve would flatten the others
		}
		l := figure.Scored{Name: c.legend(g.Setting, -1)}
		for _, r := range g.drawn() {
			scored, err := result.ReadCurve(c.Dir(&r))
			if err != nil {
				return nil, err
			}
			l.Curves = append(l.Curves, scored)
		}
		lines = append(lines, l)
	}
	return figure.Scores(lines, nil, heading), nil
}
