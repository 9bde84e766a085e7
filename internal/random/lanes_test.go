package random

import (
	"slices"
	"testing"

	"github.com/psimesh/psimesh/internal/kernel/kerneltest"
)

func TestAGroupGetsTheNumbersOfItsTrials(t *testing.T) {
	const rows = 3
	key := NewKey(7, "lanes").At(1, 2, 3)
	kerneltest.EachSet(t, &instructions, func(t *testing.T) {
		for _, trials := range []int{24, 27, 200, 1001} {
			normals, uniforms := make([]float64, rows*trials), make([]float64, rows*trials)
			key.Normals(normals)
			key.Uniforms(uniforms)
			covered := 0
			for _, lanes := range Split(trials, 3) {
				if lanes.First != covered || lanes.Count < LaneStep {
					t.Fatalf("%d trials have the group %+v", trials, lanes)
				}
				covered += lanes.Count
				theirNormals, theirUniforms := make([]float64, rows*lanes.Count), make([]float64, rows*lanes.Count)
				key.For(&lanes).Normals(theirNormals)
				key.For(&lanes).Uniforms(theirUniforms)
				for i := range theirNormals {
					at := i/lanes.Count*trials + lanes.First + i%lanes.Count
					if theirNormals[i] != normals[at] || theirUniforms[i] != uniforms[at] {
						t.Fatalf("number %d of %+v is not number %d of all", i, lanes, at)
					}
				}
				key.For(&lanes).UniformsByLane(theirUniforms)
				if !slices.Equal(theirUniforms, uniforms[rows*lanes.First:rows*covered]) {
					t.Fatalf("%+v has other numbers by lane", lanes)
				}
			}
			if covered != trials {
				t.Errorf("the groups have %d of %d trials", covered, trials)
			}
		}
	})
}
