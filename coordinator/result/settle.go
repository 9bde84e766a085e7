package result

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
)

// roundingShare of the optimum's energy is an error that rounding alone explains.
const roundingShare = 1e-20

func steadyFrom(rounds int) int { return rounds - rounds/5 }

// judgeSettling says whether the error of the last fifth is the steady state's.
func (s *Summary) judgeSettling(p *planner.Plan, o Outcome) {
	if s.MSD == nil && s.MSDTarget == nil {
		return
	}
	trend, reason := s.trend(p, o)
	s.Trend, s.Settled = trend, new(trend == curve.Level)
	if trend == curve.Level {
		return
	}
	switch trend {
	case curve.Rising:
		reason = "its error is growing"
	case curve.Falling:
		reason = "its error is still falling"
	}
	if bound := s.Theory.SettleRounds; bound > steadyFrom(s.Rounds) && s.predicted(p, o) {
		reason += fmt.Sprintf("; about %d rounds are sure to be enough", bound*5/4)
	}
	s.Notes = append(s.Notes, "The run has not settled, so its figures are not the steady state's: "+reason+".")
}

// trend also returns what to say if it is unclear.
func (s *Summary) trend(p *planner.Plan, o Outcome) (curve.Trend, string) {
	if t := o.Timing; t != nil && t.SkippedShare > journal.MaxSkippedShare {
		return curve.Unclear, fmt.Sprintf("its agents skipped %.0f%% of their rounds", 100*t.SkippedShare)
	}
	if outage := p.Schedule.ServerOutage(s.Rounds); outage != "" {
		return curve.Unclear, outage
	}
	c := o.Curve
	if p.Optimum == nil {
		c = c.FromTarget()
	}
	since := schedule.LastChange(windows(p, o), s.Rounds)
	if since > steadyFrom(s.Rounds)+1 {
		return curve.Unclear, fmt.Sprintf("a fault began or ended in round %d, within the last fifth", since)
	}
	if msd, _ := c.Steady(); msd <= roundingShare*p.Scale {
		return curve.Level, ""
	}
	// Theory's bound on the transient is generous, and is for the run without faults.
	const slowFactor, hopelessFactor = 5, 50
	options := p.Scenario.Strategy.Value.Common()
	shortfall := float64(p.Prediction.SettleRounds) / float64(s.Rounds*options.Steps())
	slow, reason := shortfall > slowFactor, "it is too short or too noisy to show a level error; give it more rounds or trials"
	hopeless := shortfall > hopelessFactor
	switch {
	case options.StepSizeAt(8*s.Rounds) < 0.9*options.StepSizeAt(s.Rounds):
		slow, reason = true, "its step size is still falling"
		hopeless = hopeless || !ignoresStep(c, options)
	case p.Schedule.BreaksStrategy(s.Rounds):
		slow = true
		reason = "a lasting fault disturbs a sum that the strategy relies on, so its error may wander without bound"
	}
	trend := c.Trend(since, slow)
	if trend == curve.Unclear && c.Trend(1, true) == curve.Level {
		trend = curve.Level // the last change made no difference
	}
	if trend == curve.Level && hopeless {
		trend = curve.Unclear
	}
	if s.predicted(p, o) {
		return s.againstTheory(trend, reason)
	}
	return trend, reason
}

// ignoresStep reports whether the error stayed as it was while the step size fell.
// Only then does a level error say anything of the smaller steps to come.
func ignoresStep(c curve.Curve, options *learn.Options) bool {
	const fall, sameDB = 1.2, 0.5
	last := c.Rounds()
	middle := max(last/2, 1)
	earlier, _ := c.Mean(middle-last/10, middle)
	later, _ := c.Steady()
	return options.StepSizeAt(middle) >= fall*options.StepSizeAt(steadyFrom(last)) && math.Abs(curve.Decibels(later/earlier)) <= sameDB
}

// predicted reports whether theory gives the steady state of this very run.
func (s *Summary) predicted(p *planner.Plan, o Outcome) bool {
	return s.MSD != nil && s.Theory.MSD != nil && o.Timing == nil && !faultsActed(p, s.Rounds)
}

// faultsActed reports whether any fault has started by a round.
func faultsActed(p *planner.Plan, round int) bool {
	return slices.ContainsFunc(p.Schedule.List(), func(w schedule.Window) bool { return !w.Disabled && w.From <= round })
}

// againstTheory corrects the curve's own trend where the steady state is known.
func (s *Summary) againstTheory(trend curve.Trend, reason string) (curve.Trend, string) {
	const closeDB, farDB = 0.5, 1
	off, bound := math.Abs(*s.MSD-*s.Theory.MSD), s.Theory.SettleRounds
	over := bound > 0 && bound <= steadyFrom(s.Rounds)
	switch {
	case off <= closeDB, off <= farDB && over:
		return curve.Level, ""
	case over:
		return curve.Unclear, fmt.Sprintf("its transient is over, but chance has left its error %.1f dB from theory's; give it more trials", off)
	case off > farDB && trend == curve.Level:
		return curve.Unclear, fmt.Sprintf("its error is %.1f dB from theory's", off)
	}
	return trend, reason
}

// windows lists the faults, and what else disrupted a realtime run.
func windows(p *planner.Plan, o Outcome) []schedule.Window {
	if o.Timing == nil {
		return p.Schedule.Changes(o.Curve.Rounds())
	}
	return append(p.Schedule.Changes(o.Curve.Rounds()), o.Timing.Disruptions...)
}
