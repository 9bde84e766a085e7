// Package psimesh emulates networks of learning agents on real message passing.
//
// [Load] reads a scenario, and [Run], [Compare], [Resume] and [Replay] do what the
// commands do. They never exit or print, read no environment variable of
// psimesh's, change no global state, and can run side by side.
//
// [Main] is the whole command line. A binary that calls it with tasks, strategies
// or faults of its own gets every command with them built in.
package psimesh

import (
	"os"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/app"
	"github.com/psimesh/psimesh/proto/section"
)

// Extensions are the kinds that a program adds to the built-in ones.
type Extensions struct {
	Tasks      section.Table[learn.Task]
	Strategies section.Table[learn.Strategy]
	Faults     section.Table[fault.Fault]
}

func (e Extensions) kinds() agent.Kinds {
	return agent.Kinds{Tasks: e.Tasks, Strategies: e.Strategies, Faults: e.Faults}
}

// Main runs the command line, and exits.
func Main(extensions Extensions) {
	os.Exit(app.Main(os.Args[1:], extensions.kinds()))
}
