package cost

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

// setting puts the agents on a path, and serves text as the file "d".
func setting(text string, names ...string) learn.Setting {
	g, _ := graph.Build(&graph.Path{Size: graph.Size{Agents: len(names)}}, graph.Setting{})
	return learn.Setting{Seed: 1, Rounds: 3, Names: names, Neighbours: g.Neighbours, Files: testkit.Files{"d": text}}
}

// split builds the costs as a host would, from a section that has been shipped.
func split(kind, keys string, s learn.Setting) (*learn.Problem, []learn.Cost, error) {
	task, err := Kinds.Unpack(section.Packed{Kind: kind, JSON: []byte(keys)})
	if err != nil {
		return nil, nil, err
	}
	problem, err := task.Split(s)
	if err != nil {
		return nil, nil, err
	}
	packed, err := section.Choice[learn.Task]{Kind: kind, Value: task}.Pack(s.Files)
	if err == nil {
		task, err = Kinds.Unpack(packed)
	}
	costs := make([]learn.Cost, len(problem.Shards))
	for k := 0; k < len(costs) && err == nil; k++ {
		costs[k], err = task.Cost(problem.Shards[k])
	}
	return problem, costs, err
}

func mustSplit(t testing.TB, kind, keys string, s learn.Setting) (*learn.Problem, []learn.Cost) {
	t.Helper()
	problem, costs, err := split(kind, keys, s)
	if err != nil {
		t.Fatalf("%s %s: %v", kind, keys, err)
	}
	return problem, costs
}

func gradient(t testing.TB, c learn.Cost, round, lanes int, at ...float64) learn.Mat {
	t.Helper()
	w, out := learn.NewMat(len(at), lanes), learn.NewMat(len(at), lanes)
	w.Fill(at)
	if err := c.Gradient(&learn.Step{Seed: 1, Round: round, Lanes: lanes}, w, out); err != nil {
		t.Fatal(err)
	}
	return out
}

func expected(c learn.Cost, w ...float64) []float64 {
	out := make([]float64, len(w))
	c.(learn.Expecter).ExpectedGradient(w, out)
	return out
}

func moments(v []float64) (mean, square float64) {
	return floats.Sum(v) / float64(len(v)), floats.Dot(v, v) / float64(len(v))
}

func near(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestLMSGradientHasTheModelsMoments(t *testing.T) {
	const h, v = 2.0, 0.25
	_, costs := mustSplit(t, "lms", `{"dim":2,"regressor_variance":2,"noise_variance":0.25,"target":{"values":[1,-1]}}`, setting("", "a"))
	near(t, "expected gradient", expected(costs[0], 1.5, -1), []float64{1, 0}, 0)
	g := gradient(t, costs[0], 1, 400_000, 1.5, -1)
	for d, e := range []float64{0.5, 0} {
		mean, square := moments(g.Row(d))
		near(t, "moments", []float64{mean, square}, []float64{h * e, h*h*(0.25+2*e*e) + h*v}, 0.02)
	}
}

func TestLMSStopsShrinkingAtItsStableStep(t *testing.T) {
	_, costs := mustSplit(t, "lms", `{"dim":3,"noise_variance":0,"target":{"values":[0,0,0]}}`, setting("", "a"))
	w := learn.NewMat(3, 400_000)
	w.Fill([]float64{1, 0, 0})
	w.AddScaled(w, -costs[0].(learn.StepLimiter).StableStep(), gradient(t, costs[0], 1, w.Lanes, 1, 0, 0))
	_, square := moments(w.V)
	near(t, "squared error", []float64{3 * square}, []float64{1}, 0.02)
}

func TestLMSAgentsMayDifferInSize(t *testing.T) {
	problem, _ := mustSplit(t, "lms", `{"dim":[3,1]}`, setting("", "a", "b"))
	a, b := problem.Shards[0], problem.Shards[1]
	if a.Dim != 3 || b.Dim != 1 || !slices.Equal(a.Target[:1], b.Target) || slices.Equal(a.Values, b.Values) || len(problem.Describe(1)) != len(problem.Columns) {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestSmoothTargetIsTheMatrixExponential(t *testing.T) {
	g, _ := graph.Build(&graph.ScaleFree{Size: graph.Size{Agents: 30}, Attach: 2}, graph.Setting{})
	s := learn.Setting{Names: g.Names, Neighbours: g.Neighbours}
	targets := func(tau float64) *mat.Dense {
		rows, _ := Target{Kind: "smooth", Tau: tau, LinkWeight: 0.1}.draw(s, 2)
		return mat.NewDense(30, 2, slices.Concat(rows...))
	}
	for _, tau := range []float64{0.01, 4, 500} {
		exponent := mat.NewDense(30, 30, nil)
		for k, heard := range g.Neighbours {
			exponent.Set(k, k, -0.1*tau*float64(len(heard)))
			for _, l := range heard {
				exponent.Set(k, l, 0.1*tau)
			}
		}
		var kernel, want mat.Dense
		kernel.Exp(exponent)
		want.Mul(&kernel, targets(0))
		near(t, "target", targets(tau).RawMatrix().Data, want.RawMatrix().Data, 1e-11)
	}
}

func TestVARIsDrivenByWhiteNoise(t *testing.T) {
	_, costs := mustSplit(t, "var", `{"noise_variance":4}`, setting("", "a"))
	first, second := gradient(t, costs[0], 1, 200_000, 7).V, gradient(t, costs[0], 2, 200_000, 7).V
	mean, square := moments(first)
	near(t, "moments", []float64{mean, square, floats.Dot(first, second) / 200_000}, []float64{0, 4, 0}, 0.03)
}

func TestSeriesFollowsItsColumnThroughGaps(t *testing.T) {
	const table = "time,b,spare,a\n2014-01-01,1,0,10\n2014-01-02,2,0,\n2014-01-03,3,0,30\n"
	problem, costs := mustSplit(t, "series", `{"data":{"file":"d"}}`, setting(table, "a", "b"))
	var gradients []float64
	var present []bool
	for round := 1; round <= 3; round++ {
		gradients = append(gradients, gradient(t, costs[0], round, 1, 5).V[0])
		present = append(present, costs[0].(learn.Tracker).Target(round, []float64{0}))
	}
	if !slices.Equal(gradients, []float64{-5, 0, -25}) || !slices.Equal(present, []bool{true, false, true}) || !strings.Contains(problem.Notes[0], `"spare"`) {
		t.Errorf("got %v, %v, %q", gradients, present, problem.Notes)
	}

	s := setting(table, "0", "1", "2")
	s.Rounds = 100
	_, costs = mustSplit(t, "series", `{"data":{"file":"d"},"hold":2,"repeat":true,"noise_variance":9}`, s)
	mean, square := moments(gradient(t, costs[0], 10, 200_000, 2).V)
	near(t, "noise", []float64{mean, square}, []float64{0, 9}, 0.02)

	series := &Series{Data: SeriesData{File: "d"}, Hold: 2}
	names, _ := series.Measured(s.Files)
	if rounds, err := series.Rounds(s.Files); rounds != 6 || !reflect.DeepEqual(names, []string{"b", "spare", "a"}) {
		t.Errorf("got %q for %d rounds, %v", names, rounds, err)
	}
}

func TestGradientsDoNotAllocate(t *testing.T) {
	for _, c := range [][2]string{{"lms", `{"dim":2}`}, {"var", `{"dim":2}`}, {"least-squares", `{"data":{"file":"d"}}`}, {"logistic", `{"data":{"file":"d"},"batch":2}`}} {
		_, costs := mustSplit(t, c[0], c[1], setting("a,b,y\n1,2,0\n3,4,1\n5,7,1\n", "a"))
		s, w, out := &learn.Step{Lanes: 3}, learn.NewMat(2, 3), learn.NewMat(2, 3)
		if n := testing.AllocsPerRun(10, func() { s.Reset(); _ = costs[0].Gradient(s, w, out) }); n > 0 || math.IsNaN(out.V[0]) {
			t.Errorf("%s: %v allocations, gradient %v", c[0], n, out.V)
		}
	}
}
