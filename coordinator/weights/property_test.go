package weights

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

// randomSetting draws a graph and a subspace of any kind. Some draws define no subspace.
func randomSetting(r *rand.Rand) (Setting, error) {
	n := 4 + r.IntN(22)
	g, err := graph.Build([]graph.Source{
		&graph.ErdosRenyi{Size: size(n), Probability: 0.2 + 0.6*r.Float64()},
		&graph.Geometric{Size: size(n), Radius: 0.35 + 0.4*r.Float64()},
		&graph.Geometric{Size: size(n), Radius: 0.35 + 0.4*r.Float64()},
		&graph.Grid{Rows: 2 + r.IntN(3), Columns: 2 + r.IntN(4)},
		&graph.Ring{Size: size(n), Reach: 1},
	}[r.IntN(5)], graph.Setting{Seed: r.Uint64()})
	if err != nil {
		return Setting{}, err
	}
	n = g.Agents()
	if r.IntN(4) == 0 {
		g = oneWayInPart(g, r)
	}
	s := subspace.Setting{Graph: g, Dims: slices.Repeat([]int{1 + r.IntN(2)}, n)}
	some := func() (names []section.Name) {
		for _, k := range r.Perm(n)[:1+r.IntN(n)] {
			names = append(names, section.Name(g.Names[k]))
		}
		return names
	}
	var source subspace.Source
	switch kind := r.IntN(7); kind {
	case 0, 1:
		source = &subspace.Laplacian{Rank: 1 + r.IntN(4)}
	case 2:
		source = &subspace.Polynomial{Degree: r.IntN(3)}
	case 3:
		source = &subspace.Clusters{Clusters: [][]section.Name{some()}}
	default:
		for k := range s.Dims {
			s.Dims[k] = 1 + r.IntN(3)
		}
		if kind == 4 {
			source = &subspace.Overlapping{Shared: []subspace.Shared{{Agents: some(), Entries: []int{0}}}}
			break
		}
		columns := make([][]float64, 1+r.IntN(4))
		for j := range columns {
			for range subspace.Offsets(s.Dims)[n] {
				// The last kind has many zeros, which leave some entries out of the subspace.
				columns[j] = append(columns[j], r.NormFloat64()*float64(min(1, r.IntN(2)+6-kind)))
			}
		}
		basis := linalg.Orthonormalise(columns, 1e-9)
		if len(basis) == 0 {
			return Setting{}, errors.New("the basis is zero")
		}
		return Setting{Graph: g, Subspace: &subspace.Subspace{Dims: s.Dims, Basis: linalg.FromColumns(basis), Blocks: true}}, nil
	}
	u, err := source.Build(s)
	return Setting{Graph: g, Subspace: u}, err
}

// oneWayInPart takes one direction from about half of the links, unless that cuts the graph.
func oneWayInPart(g *graph.Graph, r *rand.Rand) *graph.Graph {
	var links []graph.Link
	for _, link := range g.Links() {
		both := []graph.Link{link, {From: link.To, To: link.From}}
		links = append(links, [][]graph.Link{both, both, both[:1], both[1:]}[r.IntN(4)]...)
	}
	directed := graph.New(g.Names, links, true)
	directed.Positions = g.Positions
	if len(directed.Components()) > 1 {
		return g
	}
	return directed
}

// Condition (6) holds by construction: dense has nowhere to read a weight off the graph from.
func TestOptimalWeightsAreValidOrRefusedWithAReason(t *testing.T) {
	seeds := testkit.Size[uint64](30, 300)
	var valid, refused uint64
	for seed := range seeds {
		s, err := randomSetting(rand.New(rand.NewPCG(seed, 19)))
		if err != nil {
			continue
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m, err := (&Optimal{}).Build(t.Context(), s)
			if err != nil {
				refused++
				checkRefusal(t, s, err)
				return
			}
			valid++
			gap, p := validGap(t, m, s.Subspace), Inspect(m, s.Subspace)
			if p.Err() != nil || !p.Symmetric && !s.Graph.Directed || max(1-p.Contraction-gap, gap-1+p.Contraction) > 1e-9 || m.Notes != nil {
				t.Errorf("the gap is %g, but Inspect gives %+v, and the notes are %q", gap, p, m.Notes)
			}
		})
	}
	t.Logf("%d valid, %d refused", valid, refused)
	if valid < seeds/4 || refused < seeds/20 {
		t.Errorf("%d valid and %d refused designs test too little", valid, refused)
	}
}

func checkRefusal(t *testing.T, s Setting, err error) {
	t.Helper()
	e, ok := errors.AsType[*Infeasible](err)
	if !ok || e.Weak == nil && e.Bottleneck == nil && e.Apart == nil || e.Bound > 1e-6 || s.Subspace.IsConsensus() {
		t.Fatalf("refused with %v", err)
	}
	if e.LargestRank > 0 {
		s.Subspace = s.Subspace.Leading(e.LargestRank)
		validGap(t, testkit.Must((&Optimal{}).Build(t.Context(), s)), s.Subspace)
	}
}
