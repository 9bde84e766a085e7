package learn

// Where an agent's estimate starts.
const (
	StartZero    = "zero"
	StartOptimum = "optimum"
)

// Options are the keys that every strategy has. Embed them in its struct.
type Options struct {
	StepSize float64 `json:"step_size" above:"0" doc:"the step size μ"`
	Start    string  `json:"start" enum:"zero,optimum" doc:"where the estimates start; optimum skips the transient"`
}

// DefaultOptions returns the defaults that all strategies share.
func DefaultOptions() Options { return Options{StepSize: 0.01, Start: StartZero} }

// Common returns o, for the strategies that embed it.
func (o *Options) Common() *Options { return o }
