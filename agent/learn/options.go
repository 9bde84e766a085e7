package learn

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/proto/section"
)

// How the step size falls with the rounds.
const (
	ScheduleConstant    = "constant"
	ScheduleInverse     = "inverse"
	ScheduleInverseSqrt = "inverse-sqrt"
	ScheduleHalving     = "halving"
)

const (
	defaultDecayRounds = 100
	// maxHalvings keeps the step size from reaching zero, since some strategies divide by it.
	maxHalvings = 200
)

// Options are the keys that every strategy has. Embed them in its struct.
type Options struct {
	StepSize     float64 `json:"step_size" above:"0" or:"StepSizes" doc:"the step size μ"`
	Start        string  `json:"start" enum:"zero,optimum,random" or:"StartFile" doc:"where the estimates start, or {file: …}; optimum skips the transient, and mlp and average start at random"`
	Schedule     string  `json:"schedule,omitempty" enum:"constant,inverse,inverse-sqrt,halving" doc:"how the step size falls, with t = (round − 1)/decay_rounds: μ (the default), μ/(1 + t), μ/√(1 + t) or μ/2^⌊t⌋"`
	DecayRounds  int     `json:"decay_rounds,omitempty" min:"1" doc:"the schedule's time scale; 100 if not set"`
	LocalSteps   int     `json:"local_steps,omitempty" min:"1" max:"100000" doc:"gradient steps in each round, each on fresh data; 1 if not set"`
	Momentum     float64 `json:"momentum,omitempty" min:"0" max:"0.9999" doc:"β: in place of each gradient g the strategy gets v ← βv + g"`
	Combinations int     `json:"exchanges,omitempty" min:"1" max:"100" doc:"combination steps in each round, for a strategy that only takes weighted sums; 1 if not set"`

	// StartFile is start where that names a file. The planner reads it into the shards.
	StartFile StartFile `json:"-"`
	// StepSizes is step_size where that differs by agent. The planner draws
	// AgentSteps from it, and makes StepSize the largest of them.
	StepSizes  section.PerAgent[float64] `json:"-"`
	AgentSteps []float64                 `json:"agent_steps,omitempty" scenario:"-"`
}

// Seeker is a Strategy that takes a step size for each agent, as it does by
// calling [Options.Adapt] or [Options.StepSizeOf], and knows where that leads.
type Seeker interface {
	// Share returns how much an agent's cost counts in the sum that the network
	// minimises, given its entry of the weights' left Perron vector and its step size.
	Share(perron, stepSize float64) float64
}

// DefaultOptions returns the defaults that all strategies share.
func DefaultOptions() Options { return Options{StepSize: 0.01, Start: StartZero} }

// Common returns o, for the strategies that embed it.
func (o *Options) Common() *Options { return o }

// Plain reports whether each round takes one step of the same size, without momentum, and combines once.
func (o *Options) Plain() bool {
	return o.constant() && o.Steps() == 1 && o.Momentum == 0 && o.Combinations <= 1
}

// Steps returns the number of gradient steps in a round.
func (o *Options) Steps() int { return max(o.LocalSteps, 1) }

func (o *Options) constant() bool { return o.Schedule == "" || o.Schedule == ScheduleConstant }

// EachStepSize returns the step size that each agent starts with.
func (o *Options) EachStepSize(agents int) []float64 {
	if o.AgentSteps != nil {
		return slices.Clone(o.AgentSteps)
	}
	return slices.Repeat([]float64{o.StepSize}, agents)
}

// StepSizeOf returns the step size of the step's agent in its round. An asynchronous agent counts its own firings.
func (o *Options) StepSizeOf(s *Step) float64 {
	round := s.Round
	if s.Seconds > 0 {
		round = max(s.Firings, 1)
	}
	if o.AgentSteps != nil {
		return o.decayed(o.AgentSteps[s.Agent], round)
	}
	return o.StepSizeAt(round)
}

// StepSizeAt returns the step size of a round, for a strategy that is no [Seeker].
func (o *Options) StepSizeAt(round int) float64 { return o.decayed(o.StepSize, round) }

func (o *Options) decayed(stepSize float64, round int) float64 {
	if o.constant() {
		return stepSize
	}
	scale := o.DecayRounds
	if scale == 0 {
		scale = defaultDecayRounds
	}
	t := float64(round-1) / float64(scale)
	switch o.Schedule {
	case ScheduleInverse:
		return stepSize / (1 + t)
	case ScheduleInverseSqrt:
		return stepSize / math.Sqrt(1+t)
	default:
		return math.Ldexp(stepSize, -min(int(t), maxHalvings))
	}
}
