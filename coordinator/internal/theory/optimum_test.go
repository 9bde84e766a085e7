package theory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

func path(n int) *graph.Graph {
	return testkit.Must(graph.Build(&graph.Path{Size: graph.Size{Agents: n}}, graph.Setting{}))
}

// taskOf returns a built-in task, with its keys given as JSON.
func taskOf(kind, keys string, args ...any) learn.Task {
	return testkit.Must(agent.AllKinds(agent.Kinds{}, false).Tasks.Unpack(section.Packed{Kind: kind, JSON: fmt.Appendf(nil, keys, args...)}))
}

func lms(smooth bool, dims ...int) learn.Task {
	if smooth {
		return taskOf("lms", `{"dim": %s, "target": {"kind": "smooth"}}`, testkit.Must(json.Marshal(dims)))
	}
	return taskOf("lms", `{"dim": %s}`, testkit.Must(json.Marshal(dims)))
}

// split returns a model with its costs and subspace.
func split(g *graph.Graph, task learn.Task, source subspace.Source, files testkit.Files) Model {
	problem := testkit.Must(task.Split(learn.Setting{Seed: 1, Names: g.Names, Neighbours: g.Neighbours, Files: files}))
	m, dims := Model{Shards: problem.Shards, Seed: 1}, []int{}
	for _, shard := range problem.Shards {
		m.Costs = append(m.Costs, testkit.Must(task.Cost(shard)))
		dims = append(dims, shard.Dim)
	}
	m.Subspace = testkit.Must(source.Build(subspace.Setting{Graph: g, Dims: dims, Files: files}))
	return m
}

// furthest returns the largest difference. Unlike floats.Distance it does not pass over NaN.
func furthest(got, want []float64) (miss float64) {
	for i := range want {
		miss = max(miss, math.Abs(got[i]-want[i]))
	}
	return miss
}

func TestOptimumOfLMSIsEquation48(t *testing.T) {
	for _, m := range []Model{
		split(path(9), lms(true, 4), &subspace.Laplacian{Rank: 3}, nil),
		split(path(9), lms(true, 70), &subspace.Laplacian{Rank: 3}, nil), // too large to form the Hessian
		split(path(3), lms(true, 1, 3, 2), &subspace.Overlapping{Shared: []subspace.Shared{{Entries: []int{0}}}}, nil),
	} {
		var h, target []float64
		for _, shard := range m.Shards {
			h = append(h, slices.Repeat(shard.Values[:1], shard.Dim)...)
			target = append(target, shard.Target...)
		}
		u := m.Subspace.InBlocks().Basis
		var uh, hessian, pull, z, want mat.Dense
		uh.Mul(u.T(), mat.NewDiagDense(len(h), h))
		hessian.Mul(&uh, u)
		pull.Mul(&uh, mat.NewVecDense(len(target), target))
		if err := z.Solve(&hessian, &pull); err != nil {
			t.Fatal(err)
		}
		want.Mul(u, &z)
		if miss := furthest(slices.Concat(testkit.Must(Optimum(t.Context(), m.Costs, m.Subspace))...), want.RawMatrix().Data); !(miss <= 1e-14) {
			t.Errorf("dimension %d: missed by %g", m.Subspace.Dimension(), miss)
		}
	}
}

func TestOptimumOfAVeryLongVector(t *testing.T) {
	m := split(path(2), lms(false, 140_000), &subspace.Consensus{}, nil)
	if miss := furthest(testkit.Must(Optimum(t.Context(), m.Costs, m.Subspace))[1], m.Shards[1].Target); !(miss <= 1e-14) {
		t.Errorf("missed by %g", miss)
	}
}

// table deals 240 rows evenly to 4 agents. The function row gives the label and then the features.
func table(row func(r *rand.Rand) []float64) (files testkit.Files, rows *mat.Dense) {
	r, text := rand.New(rand.NewPCG(4, 8)), new(strings.Builder)
	var all []float64
	for i := range 240 {
		values := row(r)
		if i == 0 {
			text.WriteString("node,y")
			for j := range len(values) - 1 {
				fmt.Fprintf(text, ",x%d", j)
			}
		}
		fmt.Fprintf(text, "\n%d", i%4)
		for _, v := range values {
			fmt.Fprintf(text, ",%v", v)
		}
		all = append(all, values...)
	}
	return testkit.Files{"d.csv": text.String()}, mat.NewDense(240, len(all)/240, all)
}

func fit(kind string, ridge float64, batch int) learn.Task {
	return taskOf(kind, `{"data": {"file": "d.csv", "agent_column": "node"}, "scaling": "none", "intercept": false, "ridge": %g, "batch": %s}`, ridge, batchKey(batch))
}

func batchKey(rows int) string {
	if rows == 0 {
		return `"all"`
	}
	return strconv.Itoa(rows)
}

func TestOptimumOfUnscaledLeastSquares(t *testing.T) {
	for name, row := range map[string]func(r *rand.Rand) []float64{
		"wild scales": func(r *rand.Rand) []float64 {
			return []float64{1e9 * r.Float64(), 1e-6 * r.Float64(), 1e7 * r.Float64(), 1}
		},
		"tiny labels": func(r *rand.Rand) []float64 { return []float64{1e-15 * r.Float64(), r.Float64(), 1} },
		"years and their squares": func(r *rand.Rand) []float64 {
			year := 1950 + 70*r.Float64()
			return []float64{math.Sin(year/30) + r.Float64(), 1, year, year * year}
		},
	} {
		files, rows := table(row)
		m := split(path(4), fit("least-squares", 0, 0), &subspace.Consensus{}, files)
		var want mat.VecDense
		if err := want.SolveVec(rows.Slice(0, 240, 1, rows.RawMatrix().Cols), rows.ColView(0)); err != nil {
			t.Fatal(err)
		}
		got, err := Optimum(t.Context(), m.Costs, m.Subspace)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for j, w := range got[0] {
			// A gradient has the square of the features' condition number, which for the years is 10⁹.
			if !(math.Abs(w/want.AtVec(j)-1) <= 1e-6) {
				t.Errorf("%s: got %v, but QR gives %v", name, got[0], want.RawVector().Data)
			}
		}
	}
}

func TestOptimumOfLogisticRegressionHasNoGradient(t *testing.T) {
	for _, c := range []struct{ ridge, noise, scale float64 }{{0, 1, 1}, {0, 1, 1e6}, {0.1, 0, 1}, {1e-6, 0, 1}} {
		files, rows := table(func(r *rand.Rand) []float64 {
			a, b := r.NormFloat64(), r.NormFloat64()
			return []float64{math.Copysign(1, a-2*b+c.noise*r.NormFloat64()), c.scale * a, b}
		})
		m := split(path(4), fit("logistic", c.ridge, 0), &subspace.Consensus{}, files)
		optimum, err := Optimum(t.Context(), m.Costs, m.Subspace)
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		w := optimum[0]
		gradient := []float64{c.ridge * w[0], c.ridge * w[1]}
		for i := range 240 {
			y, x := rows.At(i, 0), rows.RawRowView(i)[1:]
			floats.AddScaled(gradient, -y/240/(1+math.Exp(y*floats.Dot(x, w))), x)
		}
		if !(math.Hypot(gradient[0]/c.scale, gradient[1]) <= 1e-15) {
			t.Errorf("%+v: the gradient at %v is %v", c, w, gradient)
		}
	}
}

func TestNoUniqueOptimum(t *testing.T) {
	plain := fit("least-squares", 0, 0)
	for name, c := range map[string]struct {
		task learn.Task
		row  func(a, b, c float64) []float64
	}{
		"collinear":          {plain, func(a, b, c float64) []float64 { return []float64{c, a, b, 3*a - b} }},
		"always zero":        {plain, func(a, _, c float64) []float64 { return []float64{c, a, 0} }},
		"separable":          {fit("logistic", 0, 0), func(a, b, _ float64) []float64 { return []float64{math.Copysign(1, a+b), a, b} }},
		"collinear logistic": {fit("logistic", 0, 0), func(a, b, c float64) []float64 { return []float64{math.Copysign(1, a+c), a, b, a + b} }},
		"partly separable": {fit("logistic", 0, 0), func(a, b, c float64) []float64 {
			return []float64{math.Copysign(1, a+c), a, math.Copysign(max(b-1, 0), a+c)}
		}},
	} {
		files, _ := table(func(r *rand.Rand) []float64 { return c.row(r.NormFloat64(), r.NormFloat64(), r.NormFloat64()) })
		m := split(path(4), c.task, &subspace.Consensus{}, files)
		if w, err := Optimum(t.Context(), m.Costs, m.Subspace); !errors.Is(err, ErrNoOptimum) {
			t.Errorf("%s: got %v and %v", name, w, err)
		}
	}
}

// onlyExpecter hides all else that a cost knows of itself.
type onlyExpecter struct {
	learn.Cost
	learn.Expecter
}

func hidden(costs []learn.Cost) (bare []learn.Cost) {
	for _, c := range costs {
		bare = append(bare, onlyExpecter{c, c.(learn.Expecter)})
	}
	return bare
}

func TestStableStepAndCostsThatKnowLess(t *testing.T) {
	m := split(path(5), lms(false, 3), &subspace.Consensus{}, nil)
	steepest := 0.0
	for _, shard := range m.Shards {
		steepest = max(steepest, shard.Values[0])
	}
	if step := stableStep(m.Costs, m.Subspace.Dims); step != 2/(5*steepest) {
		t.Errorf("the costs' own limit is %g", step)
	}
	if step := stableStep(hidden(m.Costs), m.Subspace.Dims); math.Abs(step*steepest-2) > 1e-8 {
		t.Errorf("the limit from the curvature is %g", step)
	}
	m.Costs[2] = struct{ learn.Cost }{m.Costs[2]}
	step := stableStep(m.Costs, m.Subspace.Dims)
	if w, err := Optimum(t.Context(), m.Costs, m.Subspace); w != nil || err != nil || step != 0 {
		t.Errorf("a cost without its true gradient gave %v, %v and %v", w, err, step)
	}
}

func regressionTable() testkit.Files {
	files, _ := table(func(r *rand.Rand) []float64 {
		a, b := r.NormFloat64(), r.NormFloat64()
		return []float64{a - b + r.NormFloat64(), a, a + 2*b}
	})
	return files
}

// interrupter ends a search with its nth gradient, and counts them.
type interrupter struct {
	learn.Cost
	left   *int
	cancel func()
}

func (i interrupter) ExpectedGradient(w, out []float64) {
	*i.left--
	if *i.left == 0 {
		i.cancel()
	}
	i.Cost.(learn.Expecter).ExpectedGradient(w, out)
}

func TestTheSearchForTheOptimumStopsWithItsContext(t *testing.T) {
	files, _ := table(func(r *rand.Rand) []float64 {
		return []float64{math.Copysign(1, r.NormFloat64()), r.NormFloat64(), r.NormFloat64()}
	})
	m := split(path(4), fit("logistic", 0.1, 0), &subspace.Consensus{}, files)
	for calls := 1; calls <= 60; calls++ {
		ctx, cancel := context.WithCancel(t.Context())
		left := calls
		var costs []learn.Cost
		for _, cost := range m.Costs {
			costs = append(costs, interrupter{cost, &left, cancel})
		}
		if _, err := Optimum(ctx, costs, m.Subspace); !errors.Is(err, context.Canceled) || left != 0 {
			t.Errorf("stopped at gradient %d, the search took %d more and returned %v", calls, -left, err)
		}
		cancel()
	}
}
