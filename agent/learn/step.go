package learn

import (
	"math/rand/v2"

	"github.com/psimesh/psimesh/internal/random"
)

// Step is one agent's turn in one round. It is valid only during the call that
// it is passed to.
type Step struct {
	Seed  uint64
	Agent int
	Round int // from 1
	// Exchange counts the round's exchanges from 0, for a strategy that is an [Exchanger].
	Exchange int
	Lanes    int
	// Seconds is the agent's time, and Firings how often its clock has fired. They are 0 unless the strategy is [Asynchronous].
	Seconds float64
	Firings int
	// Draw tells apart the gradients that an agent takes within one round, so
	// that each sees fresh data. The first is 0.
	Draw int
	// Stream names the random numbers. The engine sets it, so that a task and each
	// method of a learner draw independently. It is empty for a task.
	Stream string
	// Group, if set, says that the lanes are only some of the run's trials. Normals
	// and Uniforms then give each the numbers that it would get among all.
	Group *TrialGroup

	scratch []float64
	used    int
}

// TrialGroup is some of a run's trials: Count of them from First on, of Trials in all.
type TrialGroup = random.Lanes

// Reset frees all scratch memory for the next turn.
func (s *Step) Reset() { s.used = 0 }

// Scratch returns working memory with arbitrary contents. It is shared between
// agents in turn, so it is usually still in the processor's cache.
func (s *Step) Scratch(dim int) Mat {
	return Mat{Dim: dim, Lanes: s.Lanes, V: s.floats(dim * s.Lanes)}
}

func (s *Step) floats(size int) []float64 {
	if s.used+size > len(s.scratch) {
		s.scratch, s.used = make([]float64, 2*len(s.scratch)+size), 0
	}
	s.used += size
	return s.scratch[s.used-size : s.used : s.used]
}

// Normals fills out with standard normal numbers. They depend only on the seed,
// agent, round, exchange, stream and draw, so ask once for all that a call needs.
func (s *Step) Normals(out []float64) { s.key("data.normal").Normals(out) }

// Uniforms is like Normals, for numbers uniform on (0, 1).
func (s *Step) Uniforms(out []float64) { s.key("data.uniform").Uniforms(out) }

// UniformsByLane is Uniforms for an out that holds each lane's numbers side by side, and not in rows.
func (s *Step) UniformsByLane(out []float64) { s.key("data.uniform").UniformsByLane(out) }

// Rand returns a generator for any other distribution, keyed like Normals.
func (s *Step) Rand() *rand.Rand { return s.key("data.other").Rand() }

// Common returns a step whose random numbers all agents share.
func (s *Step) Common() *Step {
	return &Step{Seed: s.Seed, Round: s.Round, Exchange: s.Exchange, Lanes: s.Lanes, Draw: s.Draw, Stream: s.Stream + "/common", Group: s.Group}
}

func (s *Step) key(purpose string) random.Key {
	if s.Stream != "" {
		purpose = s.Stream + "/" + purpose
	}
	// No agent takes 2²⁴ gradients in a round, or has so many neighbours.
	return random.NewKey(s.Seed, purpose).At(s.Agent, s.Exchange<<24|s.Draw, s.Round).For(s.Group)
}
