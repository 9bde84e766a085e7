// Package exec runs a user's program, in any language, as a task or a strategy.
package exec

import (
	"errors"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

var errUnfinished = errors.New("kind exec is not built yet")

// Task returns the kind of task whose gradients come from a program. Unless
// allowed, it refuses to run one.
func Task(allowed bool) section.Kind[learn.Task] {
	return section.Kind[learn.Task]{Name: "exec", Doc: "gradients from your own program; needs --allow-exec",
		New: func() learn.Task { return &task{allowed: allowed} }}
}

// Strategy is like Task, for the send and combine steps.
func Strategy(allowed bool) section.Kind[learn.Strategy] {
	return section.Kind[learn.Strategy]{Name: "exec", Doc: "send and combine steps from your own program; needs --allow-exec",
		New: func() learn.Strategy { return &strategy{Options: learn.DefaultOptions(), allowed: allowed} }}
}

type task struct{ allowed bool }

func (*task) Split(learn.Setting) (*learn.Problem, error) { return nil, errUnfinished }
func (*task) Cost(learn.Shard) (learn.Cost, error)        { return nil, errUnfinished }

type strategy struct {
	learn.Options
	allowed bool
}

func (*strategy) Widths(dim int) []int                       { return []int{dim} }
func (*strategy) Learner(learn.Agent) (learn.Learner, error) { return nil, errUnfinished }
