package learn

import "math"

// Where an agent's estimate starts.
const (
	StartZero    = "zero"
	StartOptimum = "optimum"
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
	StepSize    float64 `json:"step_size" above:"0" doc:"the step size μ"`
	Start       string  `json:"start" enum:"zero,optimum" doc:"where the estimates start; optimum skips the transient"`
	Schedule    string  `json:"schedule,omitempty" enum:"constant,inverse,inverse-sqrt,halving" doc:"how the step size falls, with t = (round − 1)/decay_rounds: μ (the default), μ/(1 + t), μ/√(1 + t) or μ/2^⌊t⌋"`
	DecayRounds int     `json:"decay_rounds,omitempty" min:"1" doc:"the schedule's time scale; 100 if not set"`
	LocalSteps  int     `json:"local_steps,omitempty" min:"1" max:"100000" doc:"gradient steps in each round, each on fresh data; 1 if not set"`
}

// DefaultOptions returns the defaults that all strategies share.
func DefaultOptions() Options { return Options{StepSize: 0.01, Start: StartZero} }

// Common returns o, for the strategies that embed it.
func (o *Options) Common() *Options { return o }

// Plain reports whether each round takes one step, always of the same size.
func (o *Options) Plain() bool { return o.constant() && o.Steps() == 1 }

// Steps returns the number of gradient steps in a round.
func (o *Options) Steps() int { return max(o.LocalSteps, 1) }

func (o *Options) constant() bool { return o.Schedule == "" || o.Schedule == ScheduleConstant }

// StepSizeAt returns the step size of a round.
func (o *Options) StepSizeAt(round int) float64 {
	if o.constant() {
		return o.StepSize
	}
	scale := o.DecayRounds
	if scale == 0 {
		scale = defaultDecayRounds
	}
	t := float64(round-1) / float64(scale)
	switch o.Schedule {
	case ScheduleInverse:
		return o.StepSize / (1 + t)
	case ScheduleInverseSqrt:
		return o.StepSize / math.Sqrt(1+t)
	default:
		return math.Ldexp(o.StepSize, -min(int(t), maxHalvings))
	}
}
