package agent

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/internal/codec"
	"github.com/psimesh/psimesh/agent/internal/cost"
	"github.com/psimesh/psimesh/agent/internal/exec"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/agent/strategy"
)

// Kinds are the tables of tasks, strategies, faults and codecs.
type Kinds = node.Kinds

// Codec is a scenario's compression section.
type Codec = codec.Codec

// AllKinds returns the built-in kinds with a binary's own. Those come first, so
// that they can stand in for ours. Unless allowed, exec refuses to run a program.
func AllKinds(own Kinds, allowExec bool) Kinds {
	return Kinds{
		Tasks:      append(slices.Concat(own.Tasks, cost.Kinds), exec.Task(allowExec)),
		Strategies: append(slices.Concat(own.Strategies, strategy.Kinds), exec.Strategy(allowExec)),
		Faults:     slices.Concat(fault.WithDefaults(own.Faults), fault.Kinds),
		Codecs:     codec.Kinds,
	}
}
