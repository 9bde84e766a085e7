package programs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
)

// The lines under "From Go" in docs/weights.md.
func Example_weights() {
	ctx, dims := context.Background(), []int{1, 1, 1, 1, 1, 1}
	g, err := (&graph.Complete{Size: graph.Size{Agents: len(dims)}}).Build(graph.Setting{})
	if err != nil {
		log.Fatal(err)
	}
	u, err := (&subspace.Laplacian{Rank: 1}).Build(subspace.Setting{Graph: g, Dims: dims})
	if err != nil {
		log.Fatal(err)
	}
	a, err := (&weights.Optimal{}).Build(ctx, weights.Setting{Graph: g, Subspace: u})
	if infeasible, ok := err.(*weights.Infeasible); ok {
		log.Fatal(infeasible)
	}
	gap := 1 - weights.Inspect(a, u).Contraction
	fmt.Printf("%.2f\n", gap)
	// Output: 1.00
}
