package subspace

import (
	"math"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/testkit"
)

// The Laplacian of a path with the weights 1 and 4 has the second eigenvalue 5 − √13.
func TestTheLaplacianUsesWeightsWhenAsked(t *testing.T) {
	for weighted, eigenvalue := range map[bool]float64{false: 1, true: 5 - math.Sqrt(13)} {
		for _, directed := range []bool{false, true} {
			g, err := (&graph.File{File: "g", Directed: &directed}).Read(testkit.Files{"g": "a b 1\nb c 4\n"})
			if err != nil {
				t.Fatal(err)
			}
			u, err := (&Laplacian{Rank: 2, Weighted: weighted}).Build(Setting{Graph: g, Dims: []int{1, 1, 1}})
			if err != nil {
				t.Fatal(err)
			}
			// The first row of Lv = λv is v₀ − v₁ = λv₀.
			if got := 1 - u.Basis.At(1, 1)/u.Basis.At(0, 1); !(math.Abs(got-eigenvalue) < 1e-9) {
				t.Errorf("weighted %v, directed %v: the eigenvalue is %v", weighted, directed, got)
			}
		}
	}
}
