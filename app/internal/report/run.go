package report

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/plan"
)

// Run is all that the figures of a run are drawn from, while it goes on or afterwards.
type Run struct {
	Setting    Rows // only of a run that has ended
	Network    *figure.Network
	HasOptimum bool
	Trials     int
	Pace       float64 // in seconds, or 0
	Simulated  bool    // the curve has the times
	// Theory holds the predicted errors from the optimum and from the target, in dB; −Inf is none.
	Theory [2]float64

	Curve       curve.Curve
	AgentErrors []float64
	Faults      []schedule.Window
	State       schedule.State // in the curve's last round
	Tomography  *score.Report
}

// NewRun returns a run before its first round.
func NewRun(p *planner.Plan) *Run {
	var taps []int
	if p.Observer != nil {
		taps = p.Observer.Agents
	}
	r := &Run{Network: figure.NewNetwork(p.Graph, taps), HasOptimum: p.Optimum != nil, Trials: p.Scenario.Trials}
	r.Pace = p.RealPace().Seconds()
	r.Simulated = p.Scenario.Clock == scenario.Simulated
	for i, msd := range []float64{p.Prediction.MSD, p.Prediction.MSDTarget} {
		r.Theory[i] = curve.Decibels(msd)
	}
	return r
}

// At returns the run as it is at the end of c. Timing is nil in lockstep.
func (r Run) At(p *planner.Plan, c curve.Curve, agentErrors []float64, timing *result.Timing) *Run {
	r.Curve, r.AgentErrors = result.Banded(p, c, timing), agentErrors
	r.Faults, r.State = p.Schedule.Stretches(c.Rounds()), p.Schedule.At(max(c.Rounds(), 1))
	if timing != nil {
		r.Faults = append(r.Faults, timing.Disruptions...)
	}
	if !r.HasOptimum {
		r.AgentErrors = nil // they are mean squares, and no errors
	}
	return &r
}

// Clock tells when the run's rounds end, if it is simulated or has a pace.
func (r *Run) Clock() figure.Clock {
	switch {
	case r.Simulated:
		return figure.SimulatedClock(r.Curve)
	case r.Pace > 0:
		return figure.PacedClock(r.Pace)
	}
	return figure.Clock{}
}

// Figures returns the learning curve, the network, and what the observer found.
func (r *Run) Figures() []*figure.Figure {
	clock := r.Clock()
	curves := figure.Scores([]figure.Scored{{Name: "the agents' mean", Curves: []curve.Curve{r.Curve}, Clock: clock}}, r.Faults, "", scenario.Plot{})
	// Without an optimum, the size of the estimates is shown only for want of anything better.
	if r.HasOptimum || curves == nil {
		curves = slices.Insert(curves, 0, r.learning(clock))
	}
	return slices.Concat(curves, []*figure.Figure{r.Network.Figure(r.AgentErrors, r.State)}, figure.Tomography(r.Tomography))
}

func (r *Run) learning(clock figure.Clock) *figure.Figure {
	groups := plan.TrialGroups(r.Trials)
	series := []figure.Series{figure.Curve("from the optimum w*", r.Curve, groups, &r.Theory[0])}
	if slices.ContainsFunc(r.Curve, func(p curve.Point) bool { return math.Abs(p.MSDTarget-p.MSD) > 0.01*p.MSD }) {
		series = append(series, figure.Curve("from the target w°", r.Curve.FromTarget(), groups, &r.Theory[1]))
	}
	for i := range series {
		series[i].Clock = clock
	}
	chart := figure.LearningChart(series, r.Faults, false)
	chart.Y.Label = "MSD (dB)"
	if !r.HasOptimum {
		series[0].Name, chart.Y.Label = "mean square of the estimates", "dB"
	}
	caption := figure.Bands(series)
	if groups > 1 && len(r.Curve) > 0 && math.IsNaN(r.Curve[len(r.Curve)-1].StdError) && num.Finite(r.Curve[len(r.Curve)-1].MSD) {
		caption += " " + figure.NoBand
	}
	if len(r.Faults) > 0 && num.Finite(r.Theory[0]) {
		caption += " Theory is for the run without faults."
	}
	return chart.Figure("learning-curve", "Learning curve", caption)
}

// Document returns the report of a run that has ended.
func (r *Run) Document(s *result.Summary, text []byte) Document {
	return Document{
		Title: s.Scenario, Rows: slices.Concat(r.Setting, Results(s)), Figures: r.Figures(), Scenario: string(text),
		Command: ReplayCommand,
	}
}
