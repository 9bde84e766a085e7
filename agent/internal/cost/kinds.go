// Package cost holds the tasks that agents can learn, one file for each kind.
package cost

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Limits on any task.
const (
	// MaxDim bounds the size of one agent's estimate.
	MaxDim = 2_000_000
	// MaxValues bounds the sizes of all agents together, and the numbers in a data set.
	MaxValues = 200_000_000
)

// Kinds lists the tasks that a scenario may ask for. The first is the default.
var Kinds = section.Table[learn.Task]{
	{Name: "lms", Doc: "streaming linear regression on Gaussian data", New: newLMS},
	{Name: "var", Doc: "a vector autoregression that is driven by white noise", New: newVAR},
	{Name: "least-squares", Doc: "linear regression on a CSV or LIBSVM file", New: func() learn.Task { return &LeastSquares{newFit()} }},
	{Name: "logistic", Doc: "two-class logistic regression on a CSV or LIBSVM file", New: func() learn.Task { return &Logistic{Fit: newFit()} }},
	{Name: "softmax", Doc: "logistic regression with any number of classes", New: func() learn.Task { return &Softmax{newClassifierFit()} }},
	{Name: "mlp", Doc: "a neural network with ReLU layers, which classifies", New: newMLP},
	{Name: "average", Doc: "agents seek the mean of their starts", New: func() learn.Task { return &Average{Dim: 1} }},
	{Name: "series", Doc: "each agent tracks its own column of a table", New: func() learn.Task { return &Series{Hold: 1} }},
}

// Sizes is written as one size for all agents, or as a list with one for each.
type Sizes []int

// MarshalJSON writes the form that UnmarshalJSON reads.
func (s Sizes) MarshalJSON() ([]byte, error) {
	if len(s) == 1 {
		return json.Marshal(s[0])
	}
	return json.Marshal([]int(s))
}

// UnmarshalJSON reads a number or a list.
func (s *Sizes) UnmarshalJSON(data []byte) error {
	sizes := []int{0}
	if json.Unmarshal(data, &sizes[0]) != nil && json.Unmarshal(data, &sizes) != nil || len(sizes) == 0 || slices.Min(sizes) < 1 {
		return errors.New("want a whole number from 1, or a list with one for each agent")
	}
	if slices.Max(sizes) > MaxDim {
		return fmt.Errorf("%d is above the limit of %d dimensions", slices.Max(sizes), MaxDim)
	}
	*s = sizes
	return nil
}

// each returns the size of each agent.
func (s Sizes) each(agents int) ([]int, error) {
	if len(s) != 1 && len(s) != agents {
		return nil, fmt.Errorf("the list has %d sizes for %d agents; give one for each, or one number", len(s), agents)
	}
	if err := checkTotal(agents, slices.Max(s)); err != nil {
		return nil, err
	}
	return slices.Repeat(s, agents/len(s)), nil
}

func checkTotal(agents, dim int) error {
	if total := agents * dim; total > MaxValues {
		return fmt.Errorf("%d agents of size %d take %.1f GB for each copy of the estimates, and the limit is %d values in all",
			agents, dim, float64(total)*8e-9, MaxValues)
	}
	return nil
}

// drawFrom returns an agent's own draw from a range.
func drawFrom(r section.Range, setting learn.Setting, purpose string, agent int) float64 {
	return r.At(setting.Rand(purpose, agent).Float64())
}

// drawEach returns every agent's value.
func drawEach(values section.PerAgent[float64], setting learn.Setting, purpose string) ([]float64, error) {
	return values.Draw(setting.Names, func(agent int) float64 { return setting.Rand(purpose, agent).Float64() })
}

func checkVariance(key string, r section.Range) error {
	if r.Low < 0 {
		return section.Errorf(key, "a variance cannot be negative")
	}
	return nil
}

var errShard = errors.New("the agent's share of the task is malformed")
