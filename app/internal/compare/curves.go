package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/proto/plan"
)

// maxLines is how many lines of one plot can be told apart.
const maxLines = 12

// thin picks at most maxLines, evenly from first to last and with the best among
// them. The heading says so, in the plot itself.
func thin[T any](all []T, isBest func(T) bool) (some []T, heading string) {
	if len(all) <= maxLines {
		return all, ""
	}
	best := slices.IndexFunc(all, isBest)
	for i := range maxLines {
		at := i * (len(all) - 1) / (maxLines - 1)
		if best >= 0 && at >= best {
			at, best = best, -1
		}
		some = append(some, all[at])
	}
	return some, fmt.Sprintf("%d of %d lines, the best among them:", maxLines, len(all))
}

// groupsToDraw chooses the groups whose curves are drawn. Of too many, it keeps each case's best.
func (c *Comparison) groupsToDraw(groups []Group) (some []Group, heading string) {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g Group) bool { return len(g.drawn()) == 0 })
	if len(groups) <= maxLines {
		return groups, ""
	}
	if x := c.xAxis(groups); x.swept >= 0 && c.bestKey() < 0 {
		if best := c.bestOver(groups, x.swept); len(best) > 1 && len(best) <= maxLines {
			return best, fmt.Sprintf("each at its best %s:", x.label)
		}
	}
	top := slices.MinFunc(groups, c.bestFirst(groups))
	return thin(groups, func(g Group) bool { return g.equal(top.Setting) })
}

// line is the learning curve of a group.
type line struct {
	figure.Series
	faults        []schedule.Window
	bytesPerRound float64 // on the links, in one trial; NaN where it is unknown
	diverged      bool
	bandless      bool // though it has several trials
}

// curveFigures overlays the groups' curves. The plan, if any, is one whose targets all runs share.
func (c *Comparison) curveFigures(groups []Group, shared *planner.Plan) ([]*figure.Figure, error) {
	fromTarget := c.mainFigure(groups) == "msd_target_db"
	groups, heading := c.groupsToDraw(groups)
	var lines []line
	for _, g := range groups {
		l, err := c.lineOf(g, fromTarget)
		if err != nil {
			return nil, err
		}
		if hasNumber(l.Y) {
			lines = append(lines, l)
		}
	}
	if len(lines) == 0 {
		return nil, nil
	}
	cutDiverged(lines)
	chart := c.learningChart(lines, fromTarget)
	chart.Heading = heading
	caption := figure.Bands(chart.Series)
	if slices.ContainsFunc(lines, func(l line) bool { return l.bandless }) {
		caption = strings.TrimSpace(caption + " " + figure.NoBand)
	}
	figures := []*figure.Figure{chart.Figure("learning-curve", "Learning curves", caption)}
	var bytes []float64
	for _, l := range lines {
		bytes = append(bytes, l.bytesPerRound)
	}
	const noticeable = 1.1
	if slices.Max(bytes) > noticeable*slices.Min(bytes) {
		against := chart.AgainstBytes(bytes)
		against.X = against.X.With(c.Plot.Bytes)
		const meaning = "Bytes are the payload of one trial on the links in use, at each run's mean rate. "
		figures = append(figures, against.Figure("error-against-bytes", "Error against bytes", meaning+caption))
	}
	if shared != nil {
		figures = slices.Insert(figures, 0, figure.Smoothness(shared.Graph, targetsOf(shared), chart))
	}
	return figures, nil
}

func (c *Comparison) learningChart(lines []line, fromTarget bool) figure.Chart {
	var series []figure.Series
	var rounds []float64
	faults := lines[0].faults
	for _, l := range lines {
		series = append(series, l.Series)
		if !l.diverged {
			rounds = append(rounds, l.X[len(l.X)-1])
		}
		if !slices.Equal(l.faults, lines[0].faults) {
			faults = nil // the shading would be true of only some
		}
	}
	const farLonger = 30
	chart := figure.LearningChart(series, faults, fromTarget)
	chart.X.Log = len(rounds) > 0 && slices.Max(rounds) >= farLonger*slices.Min(rounds)
	if !fromTarget && (c.optimaDiffer() || slices.ContainsFunc(c.Kept(), Group.optimumMoved)) {
		chart.Y.Label = "MSD from each run's own optimum (dB)"
	}
	chart.Y = chart.Y.With(c.Plot.Error)
	return chart.With(c.Plot)
}

// drawn returns the completed runs, or else one that diverged.
func (g Group) drawn() []Run {
	if i := slices.IndexFunc(g.Runs, func(r Run) bool { return r.Status == result.Diverged }); i >= 0 && g.Completed == 0 {
		return g.Runs[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(g.Runs), func(r Run) bool { return r.Status != result.Completed })
}

// curveName says where a curve is not the mean over all of its seeds.
func (c *Comparison) curveName(g Group) string {
	name := c.legend(g.Setting, -1)
	switch {
	case g.Completed == 0:
		return name + " (diverged)"
	case g.Completed < len(g.Runs):
		return fmt.Sprintf("%s (%d of %d seeds)", name, g.Completed, len(g.Runs))
	}
	return name
}

func (c *Comparison) lineOf(g Group, fromTarget bool) (l line, err error) {
	runs := g.drawn()
	var curves []curve.Curve
	var clocks []figure.Clock
	for _, r := range runs {
		run, err := report.ReadRun(c.Dir(&r))
		if err != nil || !run.HasOptimum && !fromTarget {
			return l, err
		}
		if fromTarget {
			run.Curve = run.Curve.FromTarget()
		}
		curves = append(curves, run.Curve)
		l.faults = run.Faults
		clocks = append(clocks, run.Clock())
		l.bytesPerRound += bytesPerRound(r.Summary) / float64(len(runs))
	}
	l.diverged = g.Completed == 0
	theory := "theory.msd_db"
	if fromTarget {
		theory = "theory.msd_target_db"
	}
	samples := len(runs)
	if samples == 1 {
		samples = plan.TrialGroups(runs[0].Summary.Trials)
	}
	l.Series = figure.Curve(c.curveName(g), meanCurve(curves), samples, nil)
	l.Clock = figure.MeanClock(clocks)
	l.bandless = samples > 1 && !l.diverged && len(l.Low) > 0 && math.IsNaN(l.Low[len(l.Low)-1])
	if level, ok := g.Figures[theory].Value.(float64); ok && !runs[0].hasFaults() {
		l.Theory = []float64{level}
	}
	return l, nil
}

func bytesPerRound(s *result.Summary) float64 {
	if s.Messages == nil || s.Messages.LinkBytes == nil {
		return math.NaN()
	}
	return float64(*s.Messages.LinkBytes) / float64(s.Rounds)
}

// meanCurve averages the MSD over seeds.
func meanCurve(curves []curve.Curve) curve.Curve {
	if len(curves) == 1 {
		return curves[0]
	}
	mean := slices.Clone(slices.MinFunc(curves, func(a, b curve.Curve) int { return len(a) - len(b) }))
	errors := make([]float64, len(curves))
	for i := range mean {
		for j, c := range curves {
			errors[j] = c[i].MSD
		}
		mean[i].MSD, mean[i].StdError = meanOf(errors)
	}
	return mean
}

// cutDiverged ends a diverged curve a little above the others, which it would otherwise flatten.
func cutDiverged(lines []line) {
	const headroomDB = 15
	ceiling := math.Inf(-1)
	for _, l := range lines {
		for _, y := range l.Y {
			if !l.diverged && y+headroomDB > ceiling {
				ceiling = y + headroomDB
			}
		}
	}
	for i := range lines {
		l := &lines[i]
		if end := slices.IndexFunc(l.Y, func(y float64) bool { return y > ceiling }); end > 0 {
			l.X, l.Y = l.X[:end], l.Y[:end]
			l.Low, l.High = nil, nil
		}
	}
}

func targetsOf(p *planner.Plan) [][]float64 {
	targets := make([][]float64, len(p.Agents))
	for k, agent := range p.Agents {
		targets[k] = agent.Shard.Target
	}
	return targets
}

// MainCurves overlays the runs that have ended so far: their learning curves,
// or else their main score. It is nil if there is nothing to draw.
func (c *Comparison) MainCurves() *figure.Figure {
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
