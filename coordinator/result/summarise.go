package result

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Preview returns what is known of a run before it starts.
func Preview(p *planner.Plan) *Summary {
	s := preview(p)
	if settle := p.SureToSettle(); s.Rounds > 0 && settle > steadyFrom(s.Rounds) && p.Subspace != nil {
		enough := "are sure to be enough"
		if len(p.Schedule.List()) > 0 {
			enough = "would be enough without faults"
		}
		s.Notes = append(s.Notes, fmt.Sprintf("%d rounds may be too few to settle; about %d %s.", s.Rounds, settle*5/4, enough))
	}
	return s
}

// Check is Preview with the time of a round, which takes a dry run.
func Check(p *planner.Plan) (s *Summary, err error) {
	s = Preview(p)
	s.Theory.Round, err = p.PredictRoundTime()
	return s, err
}

func preview(p *planner.Plan) *Summary {
	s := &Summary{
		Format: Format, Origin: ThisOrigin(), Scenario: p.Scenario.Name(), Seed: p.Scenario.Seed,
		Agents: len(p.Agents), Links: p.Graph.LinkCount(), Rounds: int(p.Scenario.Rounds), Trials: p.Scenario.Trials,
		Contraction: p.Contraction(), Notes: slices.Concat(p.Notes, p.Schedule.Notes()),
		Theory: Theory{Method: p.Prediction.Method, StableStep: p.Prediction.StableStep, SettleRounds: p.SureToSettle()},
	}
	if p.Prediction.MSD > 0 {
		s.Theory.MSD = decibels(p.Prediction.MSD)
	}
	if p.Prediction.MSDTarget > 0 {
		s.Theory.MSDTarget = decibels(p.Prediction.MSDTarget)
	}
	return s
}

// decibels is nil for no value. An error of exactly 0 shows as the least that a float64 holds.
func decibels(msd float64) *float64 {
	if !num.Finite(msd) {
		return nil
	}
	return new(curve.Decibels(max(msd, 0x1p-1022)))
}

// Summarise scores an outcome against its plan.
func Summarise(p *planner.Plan, o Outcome) *Summary {
	s := preview(p)
	s.Status = o.Status
	s.Rounds = o.Curve.Rounds()
	s.Recoveries = &o.Recoveries
	s.Notes = append(s.Notes, o.Notes...)
	if o.Cause != nil {
		s.Error = o.Cause.Error()
	}
	if p.Scenario.Clock == scenario.Simulated {
		s.SimulatedSeconds = o.Curve.Seconds()
	}
	if o.Elapsed > 0 {
		s.RoundsPerSecond = float64(o.RoundsTimed) / o.Elapsed.Seconds()
	}
	if s.Status == Completed && o.Curve.Exploding(p.Scale) {
		s.Status = Diverged
	}
	if s.Status == Diverged {
		s.explainDivergence(p)
	} else if s.Rounds > 0 {
		s.measure(p, o)
	}
	if o.Finals != nil {
		s.Digest = Digest(o.Finals)
		s.count(p, o)
	}
	s.Realtime = o.Timing
	if o.Timing != nil {
		s.Notes = append(s.Notes, o.Timing.Notes()...)
	}
	s.checkForecast(p, o.Curve)
	s.Goal = findGoal(p.Scenario.Goal, o.Curve)
	s.Expect = s.judge(p.Scenario.Expect)
	return s
}

func (s *Summary) measure(p *planner.Plan, o Outcome) {
	msd, msdTarget := o.Curve.Steady()
	s.MSDTarget = decibels(msdTarget)
	if p.Optimum != nil {
		s.MSD = decibels(msd)
	}
	if len(measured(p, s.Rounds)) == 0 {
		s.MSD = nil
		s.MSDTarget = nil
		s.Settled = new(false)
		s.Notes = append(s.Notes, "Nobody was left: in the last round every agent was down or Byzantine, so the run has no final error.")
	}
	if mean := p.Schedule.MeanMeasured(min(steadyFrom(s.Rounds)+1, s.Rounds), s.Rounds); mean < float64(s.Agents) && (s.MSD != nil || s.MSDTarget != nil) {
		s.MeasuredAgents = &mean
	}
	s.judgeSettling(p, o)
	if o.Finals != nil {
		s.evaluate(p, o.Finals)
	}
	if o.Estimate != nil {
		var err error
		if s.Tomography, err = ScoreEstimate(p, o.Estimate, o.Curve.Rounds()); err != nil {
			s.Notes = append(s.Notes, "The observer's result cannot be read: "+err.Error())
		}
	}
}

// ScoreEstimate scores what the observer sent, in a run that has reached a round.
func ScoreEstimate(p *planner.Plan, encoded []byte, round int) (*score.Report, error) {
	found, err := estimate.DecodeResult(encoded)
	if err != nil {
		return nil, err
	}
	found.Reconsider(*p.Observer, p.CurrentObserver())
	return score.Tomography(found, *p.Observer, p.TrueWeights(round)), nil
}

func (s *Summary) explainDivergence(p *planner.Plan) {
	s.Divergence = &Divergence{Round: s.Rounds}
	s.Error = fmt.Sprintf("the error grew without bound by round %d", s.Rounds)
	step, stable := p.Scenario.Strategy.Value.Common().StepSize, s.Theory.StableStep
	switch {
	case stable > 0 && step > stable:
		s.Divergence.StepSize, _ = strconv.ParseFloat(strconv.FormatFloat(stable/2, 'g', 2, 64), 64)
		s.Error += fmt.Sprintf(": the step size %g is too large, and %g would be stable", step, s.Divergence.StepSize)
	case faultsActed(p, s.Rounds):
		s.Error += ": the faults are more than the weights and the coping rules can bear"
	default:
		s.Error += fmt.Sprintf("; try a step size well below %g", step)
	}
	if p.Scenario.Compression.Kind != "" {
		s.Error += "; with compression, try a smaller compression.mixing too"
	}
}

func (s *Summary) count(p *planner.Plan, o Outcome) {
	var total plan.Tally
	tallies := make([]plan.Tally, len(o.Finals))
	for k, final := range o.Finals {
		tallies[k] = final.Tally
		total.Published += final.Tally.Published
		total.Delivered += final.Tally.Delivered
		total.Dropped += final.Tally.Dropped
		total.Late += final.Tally.Late
		total.PayloadBytes += final.Tally.PayloadBytes
		total.LinkBytes += final.Tally.LinkBytes
	}
	s.Messages = &Messages{
		Published: int64(total.Published), Delivered: int64(math.Round(total.Delivered)), Dropped: int64(math.Round(total.Dropped)),
		Bytes: int64(total.PayloadBytes + total.Published*proto.HeaderSize), LinkBytes: new(int64(math.Round(total.LinkBytes))),
		Late: int64(math.Round(total.Late)), Resent: o.Resent, Overflowed: o.Overflowed,
	}
	if fragile, ok := p.Scenario.Strategy.Value.(learn.Fragile); ok && total.Late > 0 {
		if broken := fragile.BrokenBy(learn.Staleness); broken != "" {
			s.Notes = append(s.Notes, "since the network was too slow for some frames, "+broken)
		}
	}
	s.Faults = p.Schedule.Measure(o.Curve, tallies)
	if s.Faults != nil {
		for _, note := range s.Faults.Notes {
			if !slices.Contains(s.Notes, note) {
				s.Notes = append(s.Notes, note)
			}
		}
	}
}

// checkForecast says so if the rounds did not take the times by which the faults and the duration were placed.
func (s *Summary) checkForecast(p *planner.Plan, c curve.Curve) {
	const tolerance = 1e-6
	ends, worst := p.Schedule.Forecast(), 0.0
	for _, point := range c.Through(len(ends)) {
		if off := math.Abs(point.Seconds - ends[point.Round-1].Seconds()); off > tolerance*point.Seconds {
			worst = max(worst, off)
		}
	}
	if worst > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("The faults and the duration are up to %.3g s away from their times. They were placed by a dry run, "+
			"in which the strategy did not compute and send as it did here.", worst))
	}
}
