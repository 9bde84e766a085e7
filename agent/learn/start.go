package learn

import "github.com/psimesh/psimesh/proto/section"

// Where an agent's estimate starts.
const (
	StartZero    = "zero"
	StartOptimum = "optimum"
	StartRandom  = "random"
)

// StartFile is the form of the key start that names a file.
type StartFile struct {
	File section.File `json:"file" doc:"a table with one row for all agents, or a row for each" required:"true"`
}

// Starter is a Cost that draws its own random start, as a neural network must.
// Its agents start so unless the scenario says otherwise, and never at zero.
type Starter interface {
	// Start fills w. The step's round is 0. To give all agents one start, draw from [Step.Common].
	Start(s *Step, w Mat) error
}

// Averaging is a Task that learns nothing: its gradient is zero, and its agents
// seek the mean of their starts. Its shards have a Start, and its costs' expected
// gradient is w − Start, from which that mean is found.
type Averaging interface {
	Averages()
}
