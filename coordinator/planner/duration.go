package planner

import (
	"cmp"
	"math"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/internal/dryrun"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// waits reports whether rounds take as long as their frames, and so differ in length.
func (p *Plan) waits() bool { return p.Program.Timing.Mode == plan.Waiting }

// period returns the length of every round, or 0 if they have no one length.
func (p *Plan) period() time.Duration {
	if p.waits() {
		return 0
	}
	return cmp.Or(time.Duration(math.Round(p.Program.Timing.Period*float64(time.Second))), time.Duration(p.Scenario.Pace))
}

// dataRunOut reports whether the task's data last for only so many rounds.
func (p *Plan) dataRunOut() bool {
	task := p.Scenario.Task.Value
	_, measured := task.(learn.Measurer)
	repeater, ok := task.(interface{ Repeats() bool })
	return measured && (!ok || !repeater.Repeats())
}

// countRounds replaces a duration by the rounds that begin within it. Where
// those depend on the weights and the faults, it leaves that to planFaults.
func (p *Plan) countRounds() error {
	s := p.Scenario
	switch {
	case s.Duration == nil:
	case s.Given("rounds"):
		return section.Errorf("duration", "give rounds or duration, not both")
	case *s.Duration == 0:
		return section.Errorf("duration", "must be above 0")
	case p.waits() && !p.dataRunOut():
		s.Rounds = scenario.Forever
	case p.waits():
	case p.period() == 0:
		return section.Errorf("duration", "a time needs a pace, such as pace: 20ms, or clock: simulated; without them, give rounds")
	default:
		after := schedule.Paced(p.period()).Round(time.Duration(*s.Duration))
		if after == plan.Forever {
			return section.Errorf("duration", "that is more than the limit of %d rounds", scenario.MaxRounds)
		}
		s.Rounds, s.Duration = scenario.Rounds(after-1), nil
	}
	return nil
}

// setFaultTiming completes a schedule's setting with how the run's rounds relate to time.
func (p *Plan) setFaultTiming(setting *schedule.Setting) {
	setting.Timing = p.Program.Timing
	setting.Agents = p.Agents
	setting.Period = p.period()
	setting.Compressed = p.Scenario.Compression.Kind != ""
	if !p.waits() {
		return
	}
	if duration := p.Scenario.Duration; duration != nil {
		setting.Duration = time.Duration(*duration)
	}
	dry := p.dryRun()
	setting.NewStopwatch = func() (schedule.Stopwatch, error) {
		network, err := dryrun.New(dry)
		return stopwatch{network, p}, err
	}
}

func (p *Plan) dryRun() dryrun.Setting {
	return dryrun.Setting{Run: p.Run, Strategy: p.Scenario.Strategy.Value, Kinds: p.Scenario.Kinds()}
}

// stopwatch is a dry run that can be interrupted while the plan is being made.
type stopwatch struct {
	network *dryrun.Network
	plan    *Plan
}

func (s stopwatch) Round(changes []plan.Change) (time.Duration, error) {
	if err := s.plan.interrupted(); err != nil {
		return 0, err
	}
	return s.network.Round(changes)
}

// RoundTime is how long a round should take, and what bounds that.
type RoundTime = dryrun.Prediction

// PredictRoundTime returns nil unless rounds take as long as their frames, and the network is small enough to try.
func (p *Plan) PredictRoundTime() (*RoundTime, error) {
	if !p.waits() {
		return nil, nil
	}
	return dryrun.Predict(p.dryRun())
}
