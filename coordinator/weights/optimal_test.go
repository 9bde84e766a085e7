package weights

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights/design"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

// The optima come from closed forms, from CVX's published example, and from CVXPY with SCS.
func TestOptimalReachesTheKnownOptima(t *testing.T) {
	petersen := linked("0-1 1-2 2-3 3-4 4-0 0-5 1-6 2-7 3-8 4-9 5-7 7-9 9-6 6-8 8-5")
	for _, c := range []struct {
		name       string
		graph      *graph.Graph
		rank       int
		norm, miss float64 // the share of the gap that may be missed
	}{
		{"geo50", reference("geo50"), 1, 0.701424, 1e-3},
		{"geo50", reference("geo50"), 2, 0.908239, 1e-3},
		{"geo50", reference("geo50"), 3, 0.976793, 1e-3},
		{"geo50", reference("geo50"), 4, 0.996306, 1e-3},
		{"geo50-sparse", reference("geo50-sparse"), 2, 0.989622, 1e-3},
		{"geo100", reference("geo100"), 1, 0.747163, 0.02},
		{"geo100", reference("geo100"), 3, 0.986147, 0.02},
		{"geo200", reference("geo200"), 1, 0.760259, 0.02},
		{"geo200", reference("geo200"), 3, 0.990283, 0.02},
		{"path", generated(&graph.Path{Size: size(3)}, 0), 1, math.Cos(math.Pi / 3), 1e-4},
		{"path", generated(&graph.Path{Size: size(100)}, 0), 1, math.Cos(math.Pi / 100), 1e-4},
		{"star", generated(&graph.Star{Size: size(30)}, 0), 1, 29.0 / 31, 1e-4},
		{"petersen", petersen, 1, 3.0 / 7, 1e-4},
		{"cvx", linked("1-2 2-3 3-4 1-5 2-8 2-4 5-6 5-7 3-7 4-8 6-7 7-8 2-7"), 1, 0.643331, 1e-4},
		// Half the weight on the one link in gives the eigenvalues (1 + exp(2πik/n))/2.
		{"directed ring", generated(&graph.Ring{Size: size(20), Reach: 1, Directed: true}, 0), 1, math.Cos(math.Pi / 20), 1e-4},
		{"complete", generated(&graph.Complete{Size: size(6)}, 0), 1, 0, 1e-14},
	} {
		t.Run(fmt.Sprintf("%s of %d at rank %d", c.name, c.graph.Agents(), c.rank), func(t *testing.T) {
			if c.graph.Agents() > 50 {
				testkit.Slow(t)
			}
			s := smooth(c.graph, c.rank)
			m := testkit.Must((&Optimal{}).Build(t.Context(), s))
			share := validGap(t, m, s.Subspace) / (1 - c.norm)
			t.Logf("%.5f of the known gap", share)
			if math.Abs(share-1) > c.miss || m.Notes != nil {
				t.Errorf("the gap is %.5f of the known one, with the notes %q", share, m.Notes)
			}
		})
	}
}

func TestInfeasibleWeightsAreExplained(t *testing.T) {
	g := reference("geo50-sparse")
	_, err := (&Optimal{}).Build(t.Context(), smooth(g, 4))
	t.Log(err)
	infeasible, ok := errors.AsType[*Infeasible](err)
	if !ok || infeasible.LargestRank != 2 || len(infeasible.Weak) != 2 || infeasible.Bottleneck == nil {
		t.Fatalf("got %v", err)
	}
	for _, weak := range infeasible.Weak {
		if degree := len(g.Neighbours[testkit.Must(g.Index(section.Name(weak.Name)))]); degree != weak.Neighbours || degree > 4 {
			t.Errorf("%+v has %d neighbours", weak, degree)
		}
	}
	wantError(t, err, "rank 4", "too few", "largest rank that works is 2", "--add-links")
}

func TestInfeasibilityThatNoOneAgentCauses(t *testing.T) {
	// Two cliques that share one agent can turn about it, like a hinge.
	g := linked("0-1 0-2 1-2 0-3 1-3 2-3 3-4 3-5 3-6 4-5 4-6 5-6")
	g.Positions = [][]float64{{0}, {1}, {2}, {3}, {4}, {5}, {7}}
	_, err := (&Optimal{}).Build(t.Context(), setting(g, &subspace.Polynomial{Degree: 1}, 1))
	if e, ok := errors.AsType[*Infeasible](err); !ok || e.Weak != nil || !slices.Equal(e.Bottleneck, []string{"3"}) || e.Bound != 0 || e.LargestRank != 1 {
		t.Errorf("got %v", err)
	}
}

func TestASmallGapGetsANote(t *testing.T) {
	s := smooth(reference("geo50"), 4)
	s.Rounds = 2000
	if notes := testkit.Must((&Optimal{}).Build(t.Context(), s)).Notes; notes != nil {
		t.Errorf("2,000 rounds are enough, but got %q", notes)
	}
	s.Rounds = 400
	notes := testkit.Must((&Optimal{}).Build(t.Context(), s)).Notes
	wantError(t, errors.New(strings.Join(notes, "")), "gap of only 0.0037", "about 812 rounds", "largest rank that works is 3")
}

func TestClustersAreDesignedApart(t *testing.T) {
	path := generated(&graph.Path{Size: size(7)}, 0)
	s := setting(path, &subspace.Clusters{Clusters: [][]section.Name{{"0", "1", "2", "3"}, {"4", "5", "6"}}}, 2)
	m := testkit.Must((&Optimal{}).Build(t.Context(), s))
	if gap := validGap(t, m, s.Subspace); math.Abs(gap-1+math.Cos(math.Pi/4)) > 1e-4 || m.Sparse().At(3, 4) != 0 || m.Blocks() {
		t.Errorf("the gap is %g, and the weight between the clusters %g", gap, m.Sparse().At(3, 4))
	}
	_, err := (&Optimal{}).Build(t.Context(), setting(path, &subspace.Clusters{Clusters: [][]section.Name{{"0", "1", "5"}}}, 1))
	wantError(t, err, `ties agent "0" to agent "5"`)
}

func TestOverlappingParametersOfAgentsOfDifferentSizes(t *testing.T) {
	g := generated(&graph.Path{Size: size(4)}, 0)
	u := testkit.Must((&subspace.Overlapping{Shared: []subspace.Shared{
		{Entries: []int{0}},
		{Agents: []section.Name{"1", "2"}, Entries: []int{1}, Offsets: []int{1, 0}},
	}}).Build(subspace.Setting{Graph: g, Dims: []int{1, 3, 2, 2}}))
	m := testkit.Must((&Optimal{}).Build(t.Context(), Setting{Graph: g, Subspace: u}))
	if gap := validGap(t, m, u); math.Abs(gap-1+math.Cos(math.Pi/4)) > 1e-4 {
		t.Errorf("the gap is %g, not that of the path", gap)
	}
}

// Turning each agent's coordinates hides U ⊗ I from the solver, and cannot change the optimum.
func TestTrueBlocksReachTheOptimumOfTheirScalarProblem(t *testing.T) {
	scalar := setting(generated(&graph.Geometric{Size: size(16), Radius: 0.7}, 3), &subspace.Laplacian{Rank: 2}, 2)
	turned := scalar
	turned.Subspace = scalar.Subspace.InBlocks()
	for k := range 16 {
		sin, cos := math.Sincos(float64(k))
		x, y := turned.Subspace.Basis.RawRowView(2*k), turned.Subspace.Basis.RawRowView(2*k+1)
		for j := range x {
			x[j], y[j] = cos*x[j]-sin*y[j], sin*x[j]+cos*y[j]
		}
	}
	want := validGap(t, testkit.Must((&Optimal{}).Build(t.Context(), scalar)), scalar.Subspace)
	m := testkit.Must((&Optimal{}).Build(t.Context(), turned))
	if got := validGap(t, m, turned.Subspace); math.Abs(got/want-1) > 1e-3 || !m.Blocks() {
		t.Errorf("the gap is %g, want %g", got, want)
	}
}

func TestDesignRepeatsToTheBitAndIsCached(t *testing.T) {
	testkit.Slow(t)
	// This graph is large enough for the solver to use two goroutines.
	s := smooth(reference("geo200"), 2)
	s.Quick = true
	iterations := 0
	s.Progress = func(int, float64) { iterations++ }
	var rows []any
	for _, procs := range []int{1, 4} {
		forget()
		before := runtime.GOMAXPROCS(procs)
		rows = append(rows, testkit.Must((&Optimal{}).Build(t.Context(), s)).Rows)
		runtime.GOMAXPROCS(before)
	}
	solved := iterations
	rows = append(rows, testkit.Must((&Optimal{}).Build(t.Context(), s)).Rows)
	if !reflect.DeepEqual(rows[0], rows[1]) || !reflect.DeepEqual(rows[0], rows[2]) {
		t.Error("the weights differ")
	}
	if solved == 0 || iterations != solved {
		t.Errorf("the solves took %d iterations, and the one from the cache %d", solved, iterations-solved)
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	c := &cache{maxBytes: 3 * entryBytes}
	for i := range byte(5) {
		c.keep(cached{key: [32]byte{i}, solution: &design.Solution{}, bytes: entryBytes})
		c.find([32]byte{0})
	}
	if len(c.entries) != 3 || c.find([32]byte{0}) == nil || c.find([32]byte{1}) != nil {
		t.Errorf("the cache holds %v", c.entries)
	}
}

func TestQuickWeightsAreValidAndNearTheBest(t *testing.T) {
	s := smooth(reference("geo50"), 3)
	s.Quick = true
	if gap := validGap(t, testkit.Must((&Optimal{}).Build(t.Context(), s)), s.Subspace); gap < 0.8*0.023207 {
		t.Errorf("the gap is %g", gap)
	}
}

func TestDesignStopsWhenCancelled(t *testing.T) {
	forget()
	ctx, cancel := context.WithCancel(t.Context())
	s, last := smooth(reference("geo100"), 3), 0
	s.Progress = func(iteration int, _ float64) {
		last = iteration
		if iteration == 2 {
			cancel()
		}
	}
	if _, err := (&Optimal{}).Build(ctx, s); !errors.Is(err, context.Canceled) || last != 2 || len(solutions.entries) != 0 {
		t.Errorf("got %v after %d iterations", err, last)
	}
}

func TestPastTheLimit(t *testing.T) {
	g := generated(&graph.Geometric{Size: size(design.MaxRows + 1)}, 1)
	_, err := (&Optimal{}).Build(t.Context(), setting(g, &subspace.Polynomial{Degree: 1}, 1))
	wantError(t, err, "2001 rows are past the limit")

	s := setting(g, &subspace.Consensus{}, 1)
	m := testkit.Must((&Optimal{}).Build(t.Context(), s))
	plain := testkit.Must((&Metropolis{Rho: 1}).Build(t.Context(), s))
	same := slices.EqualFunc(m.Sparse().Values, plain.Sparse().Values, func(a, b float64) bool { return math.Abs(a-b) < 1e-14 })
	if !same || len(m.Notes) != 1 || !strings.Contains(m.Notes[0], "Metropolis") {
		t.Errorf("want Metropolis weights with a note, got the notes %q", m.Notes)
	}
}

func TestProposedLinksGiveTheGap(t *testing.T) {
	follow := func(rank int) func(*graph.Graph) (*subspace.Subspace, error) {
		return func(g *graph.Graph) (*subspace.Subspace, error) {
			return (&subspace.Laplacian{Rank: rank}).Build(subspace.Setting{Graph: g, Dims: slices.Repeat([]int{1}, g.Agents())})
		}
	}
	path := generated(&graph.Path{Size: size(100)}, 0)
	for _, c := range []struct {
		name    string
		s       Setting
		rebuild func(*graph.Graph) (*subspace.Subspace, error)
		most    int
	}{
		{"a fixed subspace", smooth(reference("geo50-sparse"), 4), nil, 8},
		{"a subspace that follows the graph", smooth(reference("geo50-sparse"), 4), follow(4), 8},
		{"a long path", smooth(path, 1), nil, 1},
		{"a cluster in two pieces", setting(path, &subspace.Clusters{Clusters: [][]section.Name{{"0", "1", "50"}}}, 1), nil, 1},
		{"enough already", smooth(reference("geo50"), 3), nil, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.most > 1 {
				testkit.Slow(t)
			}
			p := testkit.Must(ProposeLinks(t.Context(), c.s, 0.0015, c.rebuild))
			gap := validGap(t, testkit.Must((&Optimal{}).Build(t.Context(), Setting{Graph: p.Graph, Subspace: p.Subspace})), p.Subspace)
			t.Logf("%v give a gap of %g", p.Added, gap)
			if gap < 0.0015 || len(p.Added) > c.most || len(p.Graph.Links()) != len(c.s.Graph.Links())+len(p.Added) {
				t.Errorf("%v give a gap of %g", p.Added, gap)
			}
		})
	}
}

func BenchmarkOptimalAtRank3(b *testing.B) {
	for _, c := range []struct {
		name  string
		graph *graph.Graph
	}{
		{"geo50", reference("geo50")}, {"geo100", reference("geo100")}, {"geo200", reference("geo200")},
		{"geo1000", generated(&graph.Geometric{Size: size(1000), Radius: 0.119}, 1)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var s Setting
			var m *Matrix
			for b.Loop() {
				forget()
				s = smooth(c.graph, 3)
				m = testkit.Must((&Optimal{}).Build(b.Context(), s))
			}
			b.ReportMetric(validGap(b, m, s.Subspace), "gap")
		})
	}
}
