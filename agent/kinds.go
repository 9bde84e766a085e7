package agent

import (
	"slices"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/internal/codec"
	"github.com/psimesh/psimesh/agent/internal/cost"
	"github.com/psimesh/psimesh/agent/internal/exec"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/proto/section"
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

// loggingTo gives the log to the tasks and strategies that run a user's program, for what that prints.
func loggingTo(log *zap.Logger, kinds Kinds) Kinds {
	kinds.Tasks = withLog(kinds.Tasks, log)
	kinds.Strategies = withLog(kinds.Strategies, log)
	return kinds
}

func withLog[T any](table section.Table[T], log *zap.Logger) section.Table[T] {
	logging := slices.Clone(table)
	for i, kind := range table {
		logging[i].New = func() T {
			value := kind.New()
			if program, ok := any(value).(interface{ LogTo(*zap.Logger) }); ok {
				program.LogTo(log)
			}
			return value
		}
	}
	return logging
}

// ReadVectors reads a table with a row for each agent, or one row for all.
func ReadVectors(file section.File, setting learn.Setting, dim int) (vectors [][]float64, notes []string, err error) {
	return cost.ReadVectors(file, setting, dim)
}
