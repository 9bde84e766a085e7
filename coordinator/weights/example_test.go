package weights_test

import (
	"context"
	"fmt"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
)

// On a path of n agents the fastest weights contract by cos(π/n).
func ExampleOptimal() {
	path := graph.New(graph.Numbered(4), []graph.Link{{From: 0, To: 1}, {From: 1, To: 2}, {From: 2, To: 3}}, false)
	u, err := (&subspace.Consensus{}).Build(subspace.Setting{Graph: path, Dims: []int{1, 1, 1, 1}})
	if err != nil {
		panic(err)
	}
	a, err := (&weights.Optimal{}).Build(context.Background(), weights.Setting{Graph: path, Subspace: u})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.2f\n", weights.Inspect(a, u).Contraction)
	// Output: 0.71
}
