package theory

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/plan"
)

// Recursion is a strategy that theory covers. All but ATC are covered only on lms.
type Recursion int

// The recursions.
const (
	ATC Recursion = iota
	CTA
	DGD
)

// Model is a network that runs a Recursion without faults.
type Model struct {
	Costs   []learn.Cost
	Shards  []plan.Shard
	Optimum [][]float64 // nil where it is unknown
	// Subspace is nil for an autoregression.
	Subspace   *subspace.Subspace
	Weights    *weights.Matrix
	Properties weights.Properties
	Recursion  Recursion
	StepSize   float64
	// StepSizes has each agent's, of which StepSize is the largest, or is nil.
	StepSizes []float64
	// Smoothed says that the rule is smooth, so that Optimum is not in the subspace.
	Smoothed bool
	Seed     uint64
	// FromOptimum says that the run starts at w* instead of 0.
	FromOptimum bool

	stable float64 // Prediction.StableStep
}

// The methods of a Prediction.
const (
	Exact = "exact"
	// Estimated is the exact formula on a large network, with its trace found from random probes.
	Estimated = "estimated"
	// Linearised is the exact formula for any costs, with linear fits in place of their gradients.
	Linearised = "linearised"
	// FirstOrder holds as the step size goes to 0, and is given only where the rest is small.
	FirstOrder = "first-order"
)

// Prediction is what a Model should do. A figure that is unknown is 0.
type Prediction struct {
	// MSD and MSDTarget are the steady-state mean squared distances of an agent
	// from w* and from its target w°, and Method says how they were found.
	MSD, MSDTarget float64
	Method         string
	// StableStep is a step size below which the run is stable. Larger ones may be too.
	StableStep float64
	// SettleRounds is when the transient has surely died.
	SettleRounds int
	// Agents has each agent's steady state, where the Method is Exact.
	Agents []AgentError
}

// AgentError is one agent's mean squared distance from w* and from its target,
// and its excess mean squared error E(uᵀ(w° − w))².
type AgentError struct{ MSD, MSDTarget, Excess float64 }

func meanErrors(agents []AgentError) (msd, msdTarget float64) {
	for _, e := range agents {
		msd += e.MSD
		msdTarget += e.MSDTarget
	}
	return msd / float64(len(agents)), msdTarget / float64(len(agents))
}

const (
	// The transient has died once its energy is this share of the steady-state error,
	settledShare = 1e-4
	// or, where that is unknown or nil, this share of what it was at the start.
	settledDecay = 1e-12
	// filledShare is the share of the steady-state variance that may still be missing.
	filledShare = 1e-2
)

// Predict returns the best prediction that is cheap at the model's size.
func Predict(m Model) Prediction {
	if m.Subspace == nil {
		return Prediction{SettleRounds: roundsToShrink(settledShare, 1-m.Properties.Radius)}
	}
	m.stable = stableStep(m.Costs, m.Subspace.Dims)
	p := m.steadyState()
	if m.Recursion != DGD {
		p.StableStep = m.stable
	}
	if m.targetMoves() {
		return Prediction{StableStep: p.StableStep, SettleRounds: p.SettleRounds}
	}
	return p
}

func (m Model) predictable() bool {
	return m.Subspace != nil && m.Optimum != nil && m.Properties.Err() == nil && m.StepSize > 0 && m.Subspace.Rank() > 0
}

// plain reports whether the model is that of the subspace paper, which the approximations assume.
func (m Model) plain() bool {
	return m.Recursion == ATC && m.StepSizes == nil && !m.Smoothed && m.Properties.Perron == nil && !penalised(m.Costs)
}

func (m Model) stepSize(k int) float64 {
	if m.StepSizes == nil {
		return m.StepSize
	}
	return m.StepSizes[k]
}

func (m Model) leastStepSize() float64 {
	if m.StepSizes == nil {
		return m.StepSize
	}
	return slices.Min(m.StepSizes)
}

func (m Model) steadyState() Prediction {
	if !m.predictable() {
		return Prediction{}
	}
	if regression := m.regression(); regression != nil {
		return regression.steadyState()
	}
	p := m.firstOrder()
	if m.StepSize > m.stable || m.Recursion != ATC || penalised(m.Costs) {
		return p
	}
	if better, ok := m.linearised(); ok {
		better.SettleRounds = p.SettleRounds
		return better
	}
	return p
}

func (m Model) hasTargets() bool {
	return len(m.Shards) > 0 && !slices.ContainsFunc(m.Shards, func(s learn.Shard) bool { return s.Target == nil })
}

func (m Model) targetMoves() bool {
	return slices.ContainsFunc(m.Costs, func(cost learn.Cost) bool {
		tracker, ok := cost.(learn.Tracker)
		return ok && tracker.Target(1, make([]float64, slices.Max(m.Subspace.Dims)))
	})
}

// settle returns the rounds that a transient needs if it shrinks by the share rate each round.
func (m Model) settle(msd, rate float64) int {
	if m.FromOptimum {
		return roundsToShrink(filledShare, rate)
	}
	start := m.distance(func(k int) []float64 { return make([]float64, len(m.Optimum[k])) })
	return roundsToShrink(min(max(settledShare*msd/start, settledDecay), filledShare), rate)
}

// distance returns the mean over agents of the squared distance of a point from w*.
func (m Model) distance(point func(k int) []float64) float64 {
	sum := 0.0
	for k, optimum := range m.Optimum {
		off := difference(point(k), optimum)
		sum += linalg.Dot(off, off)
	}
	return sum / float64(len(m.Optimum))
}

// difference returns a − b.
func difference(a, b []float64) []float64 {
	d := slices.Clone(a)
	linalg.AddScaled(d, -1, b)
	return d
}

// roundsToShrink returns the rounds after which an energy has fallen to a share
// of itself, if its amplitude loses the share rate each round.
func roundsToShrink(share, rate float64) int {
	if !(rate > 0) || math.IsNaN(share) {
		return 0
	}
	rounds := math.Log(share) / (2 * math.Log1p(-min(rate, 1)))
	return int(min(max(math.Ceil(rounds), 1), math.MaxInt32))
}
