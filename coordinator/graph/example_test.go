package graph_test

import (
	"fmt"

	"github.com/psimesh/psimesh/coordinator/graph"
)

func ExampleBuild() {
	g, err := graph.Build(&graph.Star{Size: graph.Size{Agents: 4}}, graph.Setting{})
	fmt.Println(g.Neighbours, err)
	// Output: [[1 2 3] [0] [0] [0]] <nil>
}
