// Command extension is psimesh with a task, two strategies and a fault of its own.
package main

import (
	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/agent/fault"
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
		}, {
			Name: "pdmm", Doc: "the primal-dual method of multipliers",
			New: func() learn.Strategy { return &PDMM{learn.DefaultOptions(), 1} },
		}},
		Faults: section.Table[fault.Fault]{{
			Name: "jam", Doc: "links lose every few frames",
			New: func() fault.Fault { return &Jam{Every: 3} },
		}},
	})
}
