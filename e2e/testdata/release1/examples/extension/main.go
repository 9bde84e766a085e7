// Command extension is psimesh with a task and a strategy of its own.
package main

import (
	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

func main() {
	psimesh.Main(psimesh.Extensions{
		Tasks: section.Table[learn.Task]{{
			Name: "locate", Doc: "find a point from readings with outliers",
			New: func() learn.Task { return &Locate{Clip: 1} },
		}},
		Strategies: section.Table[learn.Strategy]{{
			Name: "momentum", Doc: "diffusion with a heavy ball",
			New: func() learn.Strategy { return &Momentum{learn.DefaultOptions(), 0.9} },
		}},
	})
}
