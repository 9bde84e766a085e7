package subspace_test

import (
	"fmt"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
)

// The two smoothest eigenvectors of a path, for agents that each estimate 5 numbers.
func ExampleLaplacian() {
	path := graph.New(graph.Numbered(3), []graph.Link{{From: 0, To: 1}, {From: 1, To: 2}}, false)
	u, err := (&subspace.Laplacian{Rank: 2}).Build(subspace.Setting{Graph: path, Dims: []int{5, 5, 5}})
	if err != nil {
		panic(err)
	}
	rows, columns := u.Basis.Dims()
	fmt.Println(rows, columns, u.IsConsensus())
	// Output: 3 2 false
}
