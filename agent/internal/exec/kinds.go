// Package exec runs a user's program, in any language, as a task or a strategy.
// docs/exec-protocol.md describes what the two say to each other.
package exec

import (
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

const defaultTimeout = section.Duration(time.Minute)

// Task returns the kind of task whose gradients come from a program. Unless
// allowed, it refuses to run one.
func Task(allowed bool) section.Kind[learn.Task] {
	return section.Kind[learn.Task]{
		Name: "exec", Doc: "gradients from your own program; needs --allow-exec",
		New: func() learn.Task {
			t := &task{Program: Program{Timeout: defaultTimeout, allowed: allowed}, Optimum: true}
			t.section = t
			return t
		},
	}
}

// Strategy is like Task, for the send and combine steps.
func Strategy(allowed bool) section.Kind[learn.Strategy] {
	return section.Kind[learn.Strategy]{
		Name: "exec", Doc: "send and combine steps from your own program; needs --allow-exec",
		New: func() learn.Strategy {
			x := &strategy{Options: learn.DefaultOptions(), Program: Program{Timeout: defaultTimeout, allowed: allowed}, Vectors: 1}
			x.section = x
			return x
		},
	}
}
