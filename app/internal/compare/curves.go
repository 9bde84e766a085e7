package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
)

// mostLines is how many lines of one plot can be told apart.
const mostLines = 12

// thin picks at most mostLines, evenly from first to last, and says so.
func thin[T any](all []T) (some []T, caption string) {
	if len(all) <= mostLines {
		return all, ""
	}
	for i := range mostLines {
		some = append(some, all[i*(len(all)-1)/(mostLines-1)])
	}
	return some, fmt.Sprintf(" Only %d of the %d lines are drawn.", mostLines, len(all))
}

// line is the learning curve of a group.
type line struct {
	figure.Series
	faults        []schedule.Window
	bytesPerRound float64 // in one trial
	diverged      bool
}

func (c *Comparison) fromTarget() bool { return len(c.Figures) > 0 && c.Figures[0] == "msd_target_db" }

// curveFigures overlays the groups' curves. The plan, if any, is one whose targets all runs share.
func (c *Comparison) curveFigures(groups []Group, shared *planner.Plan) ([]*figure.Figure, error) {
	groups, caption := thin(slices.DeleteFunc(slices.Clone(groups), func(g Group) bool { return len(g.drawn()) == 0 }))
	var lines []line
	for _, g := range groups {
		l, err := c.lineOf(g)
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

	var series []figure.Series
	var bytes, rounds []float64
	faults := lines[0].faults
	for _, l := range lines {
		series, bytes = append(series, l.Series), append(bytes, l.bytesPerRound)
		if !l.diverged {
			rounds = append(rounds, l.X[len(l.X)-1])
		}
		if !slices.Equal(l.faults, lines[0].faults) {
			faults = nil // the shading would be true of only some
		}
	}
	const farLonger, noticeable = 30, 1.1
	chart := figure.LearningChart(series, faults, c.fromTarget())
	if len(rounds) > 0 && slices.Max(rounds) >= farLonger*slices.Min(rounds) {
		chart.X.Log, chart.X.Include = true, nil
	}
	figures := []*figure.Figure{chart.Figure("learning-curve", "Learning curves", figure.Bands(series))}
	if slices.Max(bytes) > noticeable*slices.Min(bytes) {
		f := figure.AgainstBytes(series, bytes, c.fromTarget())
		f.Caption, figures = "Bytes are those of one trial. "+f.Caption, append(figures, f)
	}
	if shared != nil {
		figures = slices.Insert(figures, 0, figure.Smoothness(shared.Graph, targetsOf(shared), series))
	}
	for _, f := range figures {
		if f != nil {
			f.Caption = strings.TrimSpace(f.Caption + caption)
		}
	}
	return figures, nil
}

// drawn returns the completed runs, or else one that diverged.
func (g Group) drawn() []Run {
	if i := slices.IndexFunc(g.Runs, func(r Run) bool { return r.Status == result.Diverged }); i >= 0 && g.Completed == 0 {
		return g.Runs[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(g.Runs), func(r Run) bool { return r.Status != result.Completed })
}

func (c *Comparison) lineOf(g Group) (l line, err error) {
	runs := g.drawn()
	var curves []curve.Curve
	for _, r := range runs {
		run, err := report.ReadRun(c.Dir(&r))
		if err != nil || !run.HasOptimum && !c.fromTarget() {
			return l, err
		}
		curves, l.faults = append(curves, run.Curve), run.Faults
		if s := r.Summary; s.Messages != nil {
			l.bytesPerRound += float64(s.Messages.Bytes) / float64(s.Rounds) / float64(s.Trials*len(runs))
		}
	}
	name, theory := c.Label(g.Setting), "theory.msd_db"
	if l.diverged = g.Completed == 0; l.diverged {
		name += " (diverged)"
	}
	if c.fromTarget() {
		theory = "theory.msd_target_db"
	}
	l.Series = figure.Curve(name, meanCurve(curves), c.fromTarget(), nil)
	if level, ok := g.Figures[theory].Value.(float64); ok && runs[0].Summary.Faults == nil {
		l.Theory = []float64{level}
	}
	return l, nil
}

// meanCurve averages over seeds. Its standard errors are widened, so that a
// normal band round them is Student's.
func meanCurve(curves []curve.Curve) curve.Curve {
	if len(curves) == 1 {
		return curves[0]
	}
	mean := slices.Clone(slices.MinFunc(curves, func(a, b curve.Curve) int { return len(a) - len(b) }))
	widen := reach(len(curves)) / distuv.UnitNormal.Quantile(upperTail)
	errors, targets := make([]float64, len(curves)), make([]float64, len(curves))
	for i := range mean {
		for j, c := range curves {
			errors[j], targets[j] = c[i].MSD, c[i].MSDTarget
		}
		p := &mean[i]
		p.MSD, p.StdError = meanOf(errors)
		p.MSDTarget, p.StdErrorTarget = meanOf(targets)
		p.StdError, p.StdErrorTarget = widen*p.StdError, widen*p.StdErrorTarget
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
			l.X, l.Y, l.Low, l.High = l.X[:end], l.Y[:end], nil, nil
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
