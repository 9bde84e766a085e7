package weights

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/testkit"
)

func fromText(t *testing.T, s Setting, text string) (*Matrix, error) {
	s.Files = testkit.Files{"a.csv": text}
	return (&File{File: "a.csv"}).Build(t.Context(), s)
}

func csv(a *mat.Dense, digits int) string {
	var text strings.Builder
	for i := range a.RawMatrix().Rows {
		for j, v := range a.RawRowView(i) {
			fmt.Fprintf(&text, "%s%.*g", ","[:min(j, 1)], digits, v)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// oneWay is a directed ring of n with a chord from agent 0 to agent 2.
func oneWay(n int) *graph.Graph {
	links := []graph.Link{{From: 0, To: 2}}
	for k := range n {
		links = append(links, graph.Link{From: k, To: (k + 1) % n})
	}
	return graph.New(graph.Numbered(n), links, true)
}

func TestRulesByHand(t *testing.T) {
	path := smooth(linked("0-1 1-2"), 1)
	for name, c := range map[string]struct {
		rule Rule
		s    Setting
		want []float64
	}{
		"metropolis": {&Metropolis{Rho: 0.9}, smooth(linked("0-1 1-2 2-3 1-3"), 1),
			[]float64{0.675, 0.225, 0, 0, 0.225, 0.225, 0.225, 0.225, 0, 0.225, 0.375, 0.3, 0, 0.225, 0.3, 0.375}},
		"laplacian":  {&Laplacian{Rho: 0.9, Lambda: 0.5}, path, []float64{0.75, 0.15, 0, 0.15, 0.6, 0.15, 0, 0.15, 0.75}},
		"identity":   {&Identity{}, Setting{Graph: linked("0-1"), Dims: []int{2, 1}}, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1}},
		"projection": {&Projection{}, smooth(path.Graph, 2), []float64{5. / 6, 1. / 3, -1. / 6, 1. / 3, 1. / 3, 1. / 3, -1. / 6, 1. / 3, 5. / 6}},
		"out-degree": {&OutDegree{}, smooth(oneWay(3), 1), []float64{1. / 3, 0, 0.5, 1. / 3, 0.5, 0, 1. / 3, 0.5, 0.5}},
	} {
		m := testkit.Must(c.rule.Build(t.Context(), c.s))
		n := int(math.Sqrt(float64(len(c.want))))
		if got := dense(m); !mat.EqualApprox(got, mat.NewDense(n, n, c.want), 1e-14) || !mat.Equal(got, m.sparse(true).Dense()) {
			t.Errorf("%s gives\n%v", name, mat.Formatted(got))
		}
	}
}

func TestRulesRefuseWhatTheyCannotServe(t *testing.T) {
	_, err := (&Metropolis{Rho: 1}).Build(t.Context(), smooth(oneWay(4), 1))
	wantError(t, err, "both ways", "out-degree")
	_, err = (&Metropolis{Rho: 1}).Build(t.Context(), Setting{Graph: linked("0-1"), Dims: []int{1, 2}})
	wantError(t, err, "one size")
	_, err = (&Optimal{}).Build(t.Context(), Setting{Graph: linked("0-1")})
	wantError(t, err, "needs a subspace")
}

func TestEachConditionIsNamed(t *testing.T) {
	path := smooth(linked("a-b b-c"), 1)
	_, err := fromText(t, path, "0.5,0.25,0.25\n0.25,0.5,0.25\n0,0.5,0.5\n")
	wantError(t, err, "(6)", `agent "a" gives agent "c" a weight of 0.25`)
	_, err = fromText(t, smooth(oneWay(3), 1), "0.5,0.5,0\n0,0.5,0.5\n0,0,1\n")
	wantError(t, err, "(6)", "transpose")
	_, err = fromText(t, path, "1,0\n0,1\n")
	wantError(t, err, "is 2 × 2, but must be 3 × 3")

	for text, words := range map[string][]string{
		"0.5,0.5,0\n0.5,0.2,0.5\n0,0.5,0.5\n":  {"(12)", `row of agent "b" sums to 1.2`},
		"0.5,0.5,0\n0.6,0.5,-0.1\n0,0.5,0.5\n": {"(13)", `column of agent "c" sums to 0.4`},
		"1,0,0\n0.25,0.5,0.25\n0,0,1\n":        {"listen only to themselves"},
		"0,1,0\n1,-1,1\n0,1,0\n":               {"(10)", "the radius is 2"},
		"0.5,0.5,0\n0.5,0.5,0\n0,0,1\n":        {"(10)", `joins agent "c"`},
	} {
		wantError(t, Inspect(testkit.Must(fromText(t, path, text)), path.Subspace).Err(), words...)
	}
	metropolis := testkit.Must((&Metropolis{Rho: 1}).Build(t.Context(), path))
	wantError(t, Inspect(metropolis, smooth(path.Graph, 2).Subspace).Err(), "(12)", "rule optimal")
	wantError(t, Inspect(metropolis, nil).Err(), "spectral radius of 1", "rho")
}

func TestBaselinesAndPushSumPass(t *testing.T) {
	s := smooth(oneWay(5), 1)
	if p := Inspect(testkit.Must((&Identity{}).Build(t.Context(), s)), s.Subspace); !p.Identity || p.Err() != nil || math.Abs(p.Contraction-1) > 1e-14 {
		t.Errorf("the identity has %+v", p)
	}
	if p := Inspect(testkit.Must((&Projection{}).Build(t.Context(), s)), s.Subspace); p.Err() != nil || p.Contraction > 1e-14 {
		t.Errorf("the projection has %+v", p)
	}
	p := Inspect(testkit.Must((&OutDegree{}).Build(t.Context(), s)), s.Subspace)
	if !p.ColumnStochastic || p.RowStochastic || p.Symmetric || p.Err() == nil || p.PushSumErr() != nil {
		t.Errorf("out-degree has %+v", p)
	}
}

// Above 200 rows the spectrum comes from Krylov methods.
func TestSpectrumMatchesGonum(t *testing.T) {
	for _, n := range []int{40, 260} {
		s := smooth(generated(&graph.Geometric{Size: size(n)}, 1), 1)
		for _, rule := range []Rule{&Metropolis{Rho: 1}, &OutDegree{}} {
			m := testkit.Must(rule.Build(t.Context(), s))
			rest := dense(m)
			rest.Apply(func(_, _ int, v float64) float64 { return v - 1/float64(n) }, rest)
			var svd mat.SVD
			var eigen mat.Eigen
			svd.Factorize(rest, mat.SVDNone)
			eigen.Factorize(rest, mat.EigenNone)
			radius := 0.0
			for _, value := range eigen.Values(nil) {
				radius = max(radius, math.Hypot(real(value), imag(value)))
			}
			if p := Inspect(m, s.Subspace); !(math.Abs(p.Contraction-svd.Values(nil)[0]) <= 1e-8) || !(math.Abs(p.Radius-radius) <= 1e-6) {
				t.Errorf("%T on %d agents: got %+v, want %g and %g", rule, n, p, svd.Values(nil)[0], radius)
			}
		}
	}
}

func TestALargeRingIsToldFromOneThatDoesNotContract(t *testing.T) {
	testkit.Slow(t)
	s := smooth(generated(&graph.Ring{Size: size(50_000), Reach: 1}, 0), 1)
	m := testkit.Must((&Metropolis{Rho: 1}).Build(t.Context(), s))
	if p := Inspect(m, s.Subspace); p.Err() != nil || !p.Estimated || p.Radius < 0.9999 {
		t.Errorf("got %+v", p)
	}
	wantError(t, Inspect(m, nil).Err(), "spectral radius of 1")
	// Without weights of their own the agents' estimates swap sides for ever.
	for _, row := range m.Rows {
		copy(row.Values, []float64{0, 0.5, 0.5})
	}
	wantError(t, Inspect(m, s.Subspace).Err(), "(10)")
}

func TestWrittenWeightsReadBackUnchanged(t *testing.T) {
	g := linked("0-1 1-2 2-3 0-2")
	uneven := testkit.Must((&subspace.Overlapping{Shared: []subspace.Shared{{Entries: []int{0}}}}).Build(subspace.Setting{Graph: g, Dims: []int{1, 3, 2, 2}}))
	for _, s := range []Setting{setting(reference("geo50"), &subspace.Laplacian{Rank: 3}, 5), {Graph: g, Subspace: uneven}} {
		m := testkit.Must((&Optimal{}).Build(t.Context(), s))
		var file bytes.Buffer
		if err := m.WriteMatrixMarket(&file); err != nil {
			t.Fatal(err)
		}
		if back := testkit.Must(fromText(t, s, file.String())); !reflect.DeepEqual(back.Rows, m.Rows) || back.Notes != nil {
			t.Errorf("the weights changed, with the notes %q", back.Notes)
		}
	}
}

func TestMultiplesOfIdentityBecomeNumbers(t *testing.T) {
	s := setting(linked("0-1 1-2"), &subspace.Consensus{}, 2)
	m := testkit.Must((&Metropolis{Rho: 1}).Build(t.Context(), s))
	a := dense(m)
	if back := testkit.Must(fromText(t, s, csv(a, 17))); !reflect.DeepEqual(back.Rows, m.Rows) {
		t.Errorf("got %v", back.Rows)
	}
	a.Set(0, 2, 0)
	if back := testkit.Must(fromText(t, s, csv(a, 17))); !back.Blocks() || !mat.Equal(dense(back), a) {
		t.Errorf("got %v", back.Rows)
	}
}

func TestLabelsDecideTheOrder(t *testing.T) {
	m := testkit.Must(fromText(t, smooth(linked("a-b b-c"), 1), ",b,c,a\nc,0.25,0.75,0\na,0.5,0,0.5\nb,0.25,0.25,0.5\n"))
	if want := mat.NewDense(3, 3, []float64{0.5, 0.5, 0, 0.5, 0.25, 0.25, 0, 0.25, 0.75}); !mat.Equal(dense(m), want) {
		t.Errorf("got\n%v", mat.Formatted(dense(m)))
	}
}

func TestRoundedFilesAreRepairedAloud(t *testing.T) {
	geo50 := reference("geo50")
	for _, c := range []struct {
		rule Rule
		s    Setting
	}{{&Metropolis{Rho: 1}, smooth(geo50, 1)}, {&Optimal{}, smooth(geo50, 3)}, {&Optimal{}, smooth(geo50, 4)}} {
		a := dense(testkit.Must(c.rule.Build(t.Context(), c.s)))
		for _, digits := range []int{4, 6, 12} {
			m := testkit.Must(fromText(t, c.s, csv(a, digits)))
			validGap(t, m, c.s.Subspace)
			if len(m.Notes) != 1 || !mat.EqualApprox(dense(m), a, math.Pow10(1-digits)) || !Inspect(m, c.s.Subspace).Symmetric {
				t.Errorf("%T at %d digits moved too far, lost its symmetry, or has the notes %q", c.rule, digits, m.Notes)
			}
		}
	}
	s := smooth(oneWay(5), 1)
	m := testkit.Must(fromText(t, s, csv(dense(testkit.Must((&OutDegree{}).Build(t.Context(), s))), 6)))
	if p := Inspect(m, s.Subspace); !p.ColumnStochastic {
		t.Errorf("rounded weights for push-sum have %+v", p)
	}
}

func BenchmarkInspect100000(b *testing.B) {
	s := smooth(generated(&graph.Regular{Size: size(100_000), Degree: 10}, 1), 1)
	m := testkit.Must((&Metropolis{Rho: 1}).Build(b.Context(), s))
	b.Run("symmetric", func(b *testing.B) {
		for b.Loop() {
			Inspect(m, s.Subspace)
		}
	})
	m.Rows[0].Values[0], m.Rows[0].Values[1] = 0, 2./11
	b.Run("not symmetric", func(b *testing.B) {
		for b.Loop() {
			Inspect(m, s.Subspace)
		}
	})
}
