package learn

import (
	"math/rand/v2"

	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Task is a scenario's task section: what the agents learn.
type Task interface {
	// Split runs once, on the coordinator, and gives each agent its share.
	Split(Setting) (*Problem, error)
	// Cost runs on a host, which has the section and the shard but no files.
	Cost(Shard) (Cost, error)
}

// Shard is one agent's share of a task.
type Shard = plan.Shard

// Setting is what a task may use to split itself.
type Setting struct {
	Seed       uint64
	Rounds     int
	Names      []string
	Neighbours [][]int
	Files      section.Files
}

// Rand returns a generator that depends only on the seed, purpose and agent.
func (s Setting) Rand(purpose string, agent int) *rand.Rand {
	return random.NewKey(s.Seed, "task."+purpose).At(agent, 0, 0).Rand()
}

// Problem is a task split among the agents.
type Problem struct {
	Shards []Shard

	// Columns name the figures that plan/agents.csv shows for each agent, and
	// Describe returns them. Both may be nil.
	Columns  []string
	Describe func(agent int) []float64
	// Evaluate, if set, scores one final estimate, for example on held-out rows. The
	// summary shows each figure's mean over trials, and over the agents that end up and honest.
	Evaluate func(agent int, w []float64) map[string]float64
	// Objective, if set, returns one agent's term of figures that belong to the whole
	// network, such as J_k(w). Under consensus each final estimate is scored by the
	// mean of all agents' terms, and otherwise the estimates' projection on the subspace is.
	// Like Evaluate, it may be called for different agents at once.
	Objective func(agent int, w []float64) map[string]float64
	// Curves name the figures that the costs give as a [Scorer]. CurveEvery, if set, is how many rounds lie
	// between the first scores. It is rounded up to a power of two, and doubles as the run grows.
	Curves     []string
	CurveEvery int
	// Cargo, if set, reaches each host once, in place of what the task loaded as a [section.Carrier].
	Cargo []byte
	// PooledShares, if set, are what the agents would count for in a fit to all their rows together.
	PooledShares []float64
	// Unproven says that the costs need not be smooth or convex. If no w* is
	// found the run then goes on without one, where otherwise it is refused.
	Unproven bool
	// Notes tell the user of anything that was assumed or left out.
	Notes []string
}

// Cost is one agent's risk J_k.
type Cost interface {
	// Gradient writes the gradient at w, or this round's estimate of it, to out.
	Gradient(s *Step, w, out Mat) error
}

// Expecter is a Cost that knows its true gradient, from which w* is found.
type Expecter interface {
	ExpectedGradient(w, out []float64)
}

// Costly is a Cost whose gradient is dear, as in another process. The planner
// takes few of them, and predicts less.
type Costly interface {
	Costly()
}

// StepLimiter is a Cost that knows the step size below which gradient descent
// on it alone is stable in the mean square.
type StepLimiter interface {
	StableStep() float64
}

// GaussianRegression is a Cost with white Gaussian regressors and noise, whose
// steady-state error has a closed form.
type GaussianRegression interface {
	Variances() (regressor, noise float64)
}

// Tracker is a Cost whose target moves from round to round.
type Tracker interface {
	// Target writes the target of a round, and reports whether it has one.
	Target(round int, out []float64) bool
}

// Measurer is a task whose data say which agents there are, and for how long they run.
type Measurer interface {
	// Measured names the agents that have data.
	Measured(section.Files) ([]string, error)
	// Rounds returns how many rounds the data last.
	Rounds(section.Files) (int, error)
}

// Autoregression is a Task that learns nothing: its "gradient" is white noise,
// taken with a step size of 1, and the weights must shrink every vector.
type Autoregression interface {
	Autoregressive()
}
