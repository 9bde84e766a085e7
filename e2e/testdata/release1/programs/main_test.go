package programs_test

import (
	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/proto/section"
)

// This binary's scenarios may say `strategy: {kind: local-sgd}`. The folder
// examples/extension holds a task and a strategy written from scratch.
func ExampleMain() {
	psimesh.Main(psimesh.Extensions{
		Strategies: section.Table[learn.Strategy]{{
			Name: "local-sgd", Doc: "diffusion with ten steps between frames",
			New: func() learn.Strategy {
				options := learn.DefaultOptions()
				options.LocalSteps = 10
				return &strategy.ATC{Options: options}
			},
		}},
	})
}
