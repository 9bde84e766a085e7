package weights

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights/design"
	"github.com/psimesh/psimesh/internal/testkit"
)

// gainBySVD finds F with gonum alone.
func gainBySVD(m *Matrix, s *subspace.Subspace) (f float64) {
	u := s.InBlocks().Basis
	var rest mat.Dense
	rest.Mul(u, u.T())
	rest.Sub(dense(m), &rest)
	var svd mat.SVD
	svd.Factorize(&rest, mat.SVDNone)
	for _, value := range svd.Values(nil) {
		f += value * value / (1 - value*value)
	}
	return f
}

func TestLeastErrorReachesTheKnownMinimum(t *testing.T) {
	// On a ring all links weigh the same, which leaves one variable to search.
	ring := math.Inf(1)
	for weight := 0.3; weight < 0.5; weight += 1e-5 {
		f := 0.0
		for j := 1.0; j < 12; j++ {
			value := 1 - 2*weight*(1-math.Cos(2*math.Pi*j/12))
			f += value * value / (1 - value*value)
		}
		ring = min(ring, f)
	}
	for want, s := range map[float64]Setting{
		78.8: smooth(reference("geo50"), 3), // from NumPy
		ring: smooth(generated(&graph.Ring{Size: size(12), Reach: 1}, 1), 1),
	} {
		m := testkit.Must((&LeastError{}).Build(t.Context(), s))
		validGap(t, m, s.Subspace)
		got := gainBySVD(m, s.Subspace)
		reported, _ := NoiseGain(m, s.Subspace)
		t.Logf("F is %.3f", got)
		if math.Abs(got/want-1) > 0.002 || math.Abs(reported/got-1) > 1e-9 {
			t.Errorf("F is %v, reported as %v, want %v", got, reported, want)
		}
	}
}

func TestLeastErrorIsValidWhereverOptimalIsAndNeverHasMoreGain(t *testing.T) {
	seeds := uint64(80)
	if os.Getenv("PSIMESH_LARGE") != "" {
		seeds = 1500
	}
	valid := 0
	for seed := range seeds {
		s, err := randomSetting(rand.New(rand.NewPCG(seed, 20)))
		if err != nil {
			continue
		}
		m, err := (&LeastError{}).Build(t.Context(), s)
		fastest, fastestErr := (&Optimal{}).Build(t.Context(), s)
		if _, infeasible := errors.AsType[*Infeasible](err); err != nil && (!infeasible || fastestErr == nil) {
			t.Fatalf("seed %d: refused with %v", seed, err)
		}
		if err != nil {
			continue
		}
		valid++
		validGap(t, m, s.Subspace)
		if fastestErr != nil {
			continue
		}
		if got, other := gainBySVD(m, s.Subspace), gainBySVD(fastest, s.Subspace); got > 1.001*other+1e-9 {
			t.Errorf("seed %d: F is %v, and %v for the optimal weights", seed, got, other)
		}
	}
	t.Logf("%d valid designs", valid)
	if valid < int(seeds)/4 {
		t.Errorf("%d valid designs test too little", valid)
	}
}

func TestLeastErrorGoesPastTheSolversLimits(t *testing.T) {
	const agents = design.MaxRows + 100
	for name, source := range map[string]graph.Source{
		"rich in cliques": &graph.Geometric{Size: size(agents), Radius: 0.07},
		"without cliques": &graph.Regular{Size: size(agents), Degree: 30},
	} {
		s := smooth(generated(source, 1), 3)
		m, err := (&LeastError{}).Build(t.Context(), s)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if p := Inspect(m, s.Subspace); p.Err() != nil || !p.Symmetric || p.Contraction > 1-1e-6 {
			t.Errorf("%s: got %+v", name, p)
		}
	}
}

func BenchmarkDesignGeo200AtRank3(b *testing.B) {
	s := smooth(reference("geo200"), 3)
	for name, rule := range map[string]Rule{"least-error": &LeastError{}, "optimal": &Optimal{}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				forget()
				testkit.Must(rule.Build(b.Context(), s))
			}
		})
	}
}

func TestTheNoiseGainCountsNothingForEntriesThatAreNotShared(t *testing.T) {
	ring := generated(&graph.Ring{Size: size(6), Reach: 1}, 1)
	consensus := smooth(ring, 1)
	want := gainBySVD(testkit.Must((&LeastError{}).Build(t.Context(), consensus)), consensus.Subspace)

	s := setting(ring, &subspace.Overlapping{Shared: []subspace.Shared{{Entries: []int{0}}}}, 90)
	if s.Subspace.Own == nil {
		t.Fatal("the basis is small enough to be kept in full")
	}
	if got, ok := NoiseGain(testkit.Must((&LeastError{}).Build(t.Context(), s)), s.Subspace); !ok || math.Abs(got/want-1) > 1e-6 {
		t.Errorf("F is %v, %v; want %v", got, ok, want)
	}
}
