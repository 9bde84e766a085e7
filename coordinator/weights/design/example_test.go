package design_test

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/weights/design"
)

// Consensus on a star of n agents has a gap of at most 2/(n + 1).
func ExampleSolve() {
	star := design.Problem{Neighbours: [][]int{{1, 2, 3}, {0}, {0}, {0}}, Basis: mat.NewDense(4, 1, []float64{0.5, 0.5, 0.5, 0.5})}
	solution, err := design.Solve(context.Background(), star, design.Goal{}, nil)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.2f\n", solution.Gap)
	// Output: 0.40
}
