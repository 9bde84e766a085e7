package subspace

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

func on(t *testing.T, source graph.Source, dims ...int) Setting {
	t.Helper()
	g, err := graph.Build(source, graph.Setting{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if len(dims) == 1 {
		dims = slices.Repeat(dims, g.Agents())
	}
	return Setting{Graph: g, Dims: dims}
}

func path(n int) graph.Source { return &graph.Path{Size: graph.Size{Agents: n}} }

func build(t *testing.T, source Source, s Setting) *Subspace {
	t.Helper()
	u, err := source.Build(s)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func withFile(s Setting, text string) (Source, Setting) {
	s.Files = testkit.Files{"u.csv": text}
	return &File{File: "u.csv"}, s
}

// wantSpan checks that the basis is orthonormal, and that U spans the vectors and no more.
func wantSpan(t *testing.T, u *Subspace, vectors ...[]float64) {
	t.Helper()
	var gram mat.Dense
	gram.Mul(u.Basis.T(), u.Basis)
	if identity := mat.NewDiagDense(u.Rank(), slices.Repeat([]float64{1}, u.Rank())); !mat.EqualApprox(&gram, identity, 1e-13) || u.Dimension() != len(vectors) {
		t.Fatalf("want %d orthonormal columns, got %d with the Gram matrix %v", len(vectors), u.Dimension(), mat.Formatted(&gram))
	}
	for _, v := range vectors {
		projected := slices.Clone(v)
		u.Project(projected)
		if !floats.EqualApprox(projected, v, 1e-9) {
			t.Errorf("%.3g is projected to %.3g", v, projected)
		}
	}
}

func TestConsensusProjectsOnTheMean(t *testing.T) {
	u, w := build(t, &Consensus{}, on(t, path(3), 2)), []float64{1, 10, 2, 20, 6, 30}
	u.Project(w)
	if !floats.EqualApprox(w, []float64{3, 20, 3, 20, 3, 20}, 1e-14) || !u.IsConsensus() {
		t.Errorf("got %v", w)
	}
	wantSpan(t, u.InBlocks(), []float64{1, 0, 1, 0, 1, 0}, []float64{0, 1, 0, 1, 0, 1})
}

func TestTheLaplacianOfAPathGivesCosines(t *testing.T) {
	for _, n := range []int{12, 400} {
		cosines := make([][]float64, 3)
		for j := range cosines {
			for k := range n {
				cosines[j] = append(cosines[j], math.Cos(math.Pi*float64(j)*(float64(k)+0.5)/float64(n)))
			}
		}
		u := build(t, &Laplacian{Rank: 3}, on(t, path(n), 1))
		wantSpan(t, u, cosines...)
		wantSpan(t, u.Leading(2), cosines[:2]...)
	}
}

func TestLowerRanksSkipEqualEigenvalues(t *testing.T) {
	if u := build(t, &Laplacian{Rank: 5}, on(t, &graph.Ring{Size: graph.Size{Agents: 12}, Reach: 1}, 1)); !slices.Equal(u.Ranks, []int{1, 3}) {
		t.Errorf("got %v", u.Ranks)
	}
}

func TestClusters(t *testing.T) {
	clusters := &Clusters{Clusters: [][]section.Name{{"0", "2"}}}
	u := build(t, clusters, on(t, path(3), 1))
	wantSpan(t, u, []float64{1, 0, 1}, []float64{0, 1, 0})
	if len(u.Notes) != 1 {
		t.Errorf("want a note of the agent in no cluster, got %q", u.Notes)
	}
	wantSpan(t, build(t, clusters, on(t, path(3), 2, 1, 2)), []float64{1, 0, 0, 1, 0}, []float64{0, 1, 0, 0, 1}, []float64{0, 0, 1, 0, 0})
}

func TestOverlapping(t *testing.T) {
	chain := &Overlapping{Shared: []Shared{{Agents: []section.Name{"0", "1"}, Entries: []int{0}, Offsets: []int{1, 0}}}}
	wantSpan(t, build(t, chain, on(t, path(2), 2)), []float64{1, 0, 0, 0}, []float64{0, 1, 1, 0}, []float64{0, 0, 0, 1})
	if u := build(t, &Overlapping{Shared: []Shared{{Entries: []int{0, 1}}}}, on(t, path(4), 2)); !u.IsConsensus() {
		t.Error("sharing everything is consensus")
	}
}

func TestPolynomialsFarFromTheOrigin(t *testing.T) {
	s := on(t, &graph.Grid{Rows: 4, Columns: 5}, 1)
	monomials := make([][]float64, 6)
	for _, point := range s.Graph.Positions {
		x, y := point[0], point[1]
		for j, value := range []float64{1, x, y, x * x, x * y, y * y} {
			monomials[j] = append(monomials[j], value)
		}
		point[0], point[1] = 1024*x+5e6, 1024*y-3e6
	}
	u := build(t, &Polynomial{Degree: 2}, s)
	wantSpan(t, u, monomials...)
	if !slices.Equal(u.Ranks, []int{1, 3}) {
		t.Errorf("the lower ranks are %v", u.Ranks)
	}
}

func TestFiles(t *testing.T) {
	ones, ramp := []float64{1, 1, 1}, []float64{0, 1, 4}
	for name, text := range map[string]string{
		"plain":          "1,0\n1,1\n1,4\n",
		"badly scaled":   "1e200,0\n1e200,1e-200\n1e200,4e-200\n",
		"labelled":       "agent,a,b\n2,1,4\n0,1,0\n1,1,1\n",
		"counted from 1": ",a,b\n1,1,0\n2,1,1\n3,1,4\n",
		"matrix market":  "%%MatrixMarket matrix array real general\n3 2\n1\n1\n1\n0\n1\n4\n",
	} {
		t.Run(name, func(t *testing.T) {
			source, s := withFile(on(t, path(3), 1), text)
			wantSpan(t, build(t, source, s), ones, ramp)
		})
	}
}

func TestAColumnThatMayBeLabelsGetsANote(t *testing.T) {
	source, s := withFile(on(t, path(3), 1), "sensor,u\n2,1\n0,1\n1,1\n")
	if u := build(t, source, s); u.Rank() != 2 || len(u.Notes) != 1 {
		t.Errorf("got rank %d and the notes %q", u.Rank(), u.Notes)
	}
}

func TestAFileOfEntriesThatIsReallyPerAgent(t *testing.T) {
	for _, digits := range []int{17, 6} {
		var text strings.Builder
		for k := range 5 {
			// The columns mix those of [1, k²] ⊗ I.
			a, b := math.Pi, float64(k*k)/7
			fmt.Fprintf(&text, "%.[1]*[2]g,%.[1]*[3]g,%.[1]*[4]g,%.[1]*[5]g\n", digits, a, b, a+b, 3*b)
			fmt.Fprintf(&text, "%.[1]*[2]g,%.[1]*[3]g,%.[1]*[4]g,%.[1]*[5]g\n", digits, b, a, 2*a, a-b)
		}
		source, s := withFile(on(t, path(5), 2), text.String())
		if u := build(t, source, s); u.Blocks || u.Rank() != 2 || (digits == 6) != (len(u.Notes) == 1) {
			t.Errorf("%d digits: got blocks %v, rank %d and the notes %q", digits, u.Blocks, u.Rank(), u.Notes)
		}
	}
	source, s := withFile(on(t, path(2), 2), "1,0\n0,1\n1,0\n0,2\n")
	wantSpan(t, build(t, source, s), []float64{1, 0, 1, 0}, []float64{0, 1, 0, 2})
}

func TestRestrict(t *testing.T) {
	u := build(t, &Clusters{Clusters: [][]section.Name{{"0", "1"}, {"2", "3"}}}, on(t, path(4), 1))
	wantSpan(t, u.Restrict([]int{0, 2, 3}), []float64{1, 0, 0}, []float64{0, 1, 1})
	wantSpan(t, u.Restrict([]int{2, 3}), []float64{1, 1})

	source, s := withFile(on(t, path(3), 1, 2, 1), "0\n1\n2\n3\n")
	u = build(t, source, s)
	wantSpan(t, u.Restrict([]int{1}), []float64{1, 2})
	if rank := u.Restrict([]int{0}).Rank(); rank != 0 {
		t.Errorf("the rank is %d where the subspace is zero", rank)
	}
}

func TestRefusals(t *testing.T) {
	three, uneven := on(t, path(3), 2), on(t, path(3), 1, 2, 1)
	refuse := func(want string) func(Source, Setting) {
		return func(source Source, s Setting) {
			t.Helper()
			if _, err := source.Build(s); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got the error %v, want one with %q", err, want)
			}
		}
	}
	refuse(`agent "1" has 2`)(&Consensus{}, uneven)
	refuse("from 1 to the number of agents, 3")(&Laplacian{Rank: 4}, three)
	refuse("the nearest ranks that do are [1 3 5 7]")(&Laplacian{Rank: 2}, on(t, &graph.Ring{Size: graph.Size{Agents: 300}, Reach: 1}, 1))
	refuse("the nearest ranks that do are [1 29 30]")(&Laplacian{Rank: 3}, on(t, &graph.Star{Size: graph.Size{Agents: 30}}, 1))
	refuse("no positions")(&Polynomial{Degree: 1}, on(t, &graph.Star{Size: graph.Size{Agents: 5}}, 1))
	refuse(`clusters.1: agent "1" is listed twice`)(&Clusters{Clusters: [][]section.Name{{"0", "1"}, {"1"}}}, three)
	refuse(`unknown agent "7"`)(&Clusters{Clusters: [][]section.Name{{"7"}}}, three)
	refuse("cannot estimate one vector")(&Clusters{Clusters: [][]section.Name{{"0", "1"}}}, uneven)
	refuse(`shared.0.entries: agent "0" has no entry 1`)(&Overlapping{Shared: []Shared{{Entries: []int{1}}}}, uneven)
	refuse("shared twice")(&Overlapping{Shared: []Shared{{Entries: []int{0, 0}}}}, uneven)
	refuse("1 offsets for 3 agents")(&Overlapping{Shared: []Shared{{Entries: []int{0}, Offsets: []int{0}}}}, uneven)
	refuse("transpose it")(withFile(three, "1,1,1\n1,2,3\n"))
	refuse("column 2 of the basis is a mix")(withFile(three, "1,2\n2,4\n3,6\n"))
	refuse("column 2 of the basis is all zeros")(withFile(three, "1,0\n2,0\n3,0\n"))
	refuse(`unknown agent "9"`)(withFile(three, "agent,a\n0,1\n9,1\n2,1\n"))
	refuse("comes more often")(withFile(three, "agent,a\n0,1\n0,1\n2,1\n"))
}
