package planner

import (
	"math"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/plan"
)

// observedStrategies says what an observer may assume of each strategy, in the
// terms of plan.Observer. On any other strategy, no verdict is conclusive.
var observedStrategies = map[string]struct{ adapts, memory, nonlinear bool }{
	"atc":               {adapts: true},
	"cta":               {},
	"dgd":               {},
	"exact-diffusion":   {adapts: true, memory: true},
	"gradient-tracking": {adapts: true, memory: true},
	"push-sum":          {adapts: true},
	"trimmed-mean":      {adapts: true, nonlinear: true},
	"median":            {adapts: true, nonlinear: true},
}

// CurrentObserver returns what the observer would be told now, with the faults that were added or removed since it began.
func (p *Plan) CurrentObserver() plan.Observer { return p.KnownFrom(p.Observer.FromRound) }

// KnownFrom is CurrentObserver for any observer that begins at a round.
func (p *Plan) KnownFrom(round int) plan.Observer {
	o := plan.Observer{FromRound: round}
	p.describeAgents(&o)
	p.describeFaults(&o)
	return o
}

// describeAgents tells the observer how agents learn.
func (p *Plan) describeAgents(o *plan.Observer) {
	s := p.Scenario
	o.Asynchronous = p.asynchronous()
	kind, known := observedStrategies[s.Strategy.Kind]
	// With several exchanges, a round carries a value further than one link.
	// A sequence has no one matrix, and running sums are no estimates.
	push, _ := s.Strategy.Value.(*strategy.PushSum)
	if !known || learn.Exchanges(s.Strategy.Value) > 1 || p.sequenced() || push != nil && push.Sums == strategy.RunningSums {
		return
	}
	o.Diffuses = true
	o.Autoregressive = p.autoregressive() && p.plainDiffusion()
	o.Adapts = kind.adapts
	o.Memory = kind.memory || s.Strategy.Value.Common().Momentum > 0 || s.Compression.Kind != "" && s.Compression.Kind != "quantise"
	o.Nonlinear = kind.nonlinear || s.Weights.Kind == "adaptive"
	// On a directed graph push-sum's masses can be small, and agents then vary the share that they send.
	o.Nonlinear = o.Nonlinear || p.pushesMass() && p.Graph.Directed
	// On data, the slowest part of the transient can outlast any run.
	o.CommonPath = s.Task.Kind != "lms" && !p.autoregressive()
	// Agents settle where their step size puts them, so they move for as long as it falls.
	schedule := s.Strategy.Value.Common().Schedule
	o.CommonPath = o.CommonPath || schedule != "" && schedule != learn.ScheduleConstant
}

// describeFaults tells the observer what kinds of fault there are, but not where they act.
func (p *Plan) describeFaults(o *plan.Observer) {
	o.Disturbed = p.missesFrames() || p.asynchronous()
	for _, parts := range p.Schedule.Parts() {
		// What a fault did lingers, so one that has ended counts too.
		o.Disturbed = true
		delay := 0
		for _, part := range parts {
			if drift, ok := part.Fault.(*fault.Drift); ok && drift.Jump > 0 {
				o.Jumps = append(o.Jumps, part.From)
				o.SettleRounds = p.Prediction.SettleRounds
			}
			if part.To >= o.FromRound {
				delay = max(delay, describePart(o, part))
			}
		}
		o.MostDelay += delay
	}
	o.Late = o.MostDelay > 0
	// Faults make push-sum's mass wander, and that scales what it sends.
	if p.pushesMass() && o.Disturbed {
		o.Memory = true
	}
}

// longestStall tries a fault on a made-up agent. An agent that stalls for longer counts as silent.
func longestStall(staller fault.Staller) (longest int) {
	const rounds, limit = 1000, 100
	key, stall := random.NewKey(0, "stall"), 0
	for round := range rounds {
		if staller.Stalls(key, round+1) {
			stall++
		} else {
			stall = 0
		}
		longest = max(longest, stall)
	}
	return min(longest, limit)
}

// describePart returns the least number of rounds by which the part makes frames late.
func describePart(o *plan.Observer, part schedule.Part) (rounds int) {
	if drift, ok := part.Fault.(fault.Drifter); ok && drift.Distance(part.From+1) > 0 {
		o.SharedNoise = true
	}
	if staller, ok := part.Fault.(fault.Staller); ok {
		o.LongestStall = max(o.LongestStall, longestStall(staller))
	}
	if delay, ok := part.Fault.(*fault.Delay); ok {
		rounds = max(0, int(math.Ceil(delay.Rounds.Low)))
	}
	if part.Throughout && part.From <= max(1, o.FromRound-rounds) && part.To == plan.Forever {
		o.LeastDelay += rounds
	}
	return rounds
}
