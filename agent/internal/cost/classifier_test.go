package cost

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/testkit"
)

func generatedFit() Fit {
	f := newClassifierFit()
	// More rows than one pass takes, in shares of unequal weight.
	f.Data.Generate = &Generated{Rows: 400, Features: 5, Classes: 3, Clusters: 2}
	f.Data.Split, f.Data.Weigh = dirichletSplit, byRows
	f.Ridge, f.L1 = 0.1, 0.01
	return f
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	unbiased := generatedFit()
	unbiased.Intercept = false
	for name, task := range map[string]learn.Task{
		"softmax": &Softmax{generatedFit()}, "mlp": &MLP{generatedFit(), []int{9}},
		"two layers": &MLP{generatedFit(), []int{17, 4}}, "no biases": &MLP{unbiased, []int{6}},
	} {
		problem, err := task.Split(learn.Setting{Seed: 1, Names: []string{"a", "b"}})
		if err != nil {
			t.Fatal(err)
		}
		for k, shard := range problem.Shards {
			cost, err := task.Cost(shard)
			if err != nil {
				t.Fatal(err)
			}
			const lanes, classes = 3, 3
			r, w, got := rand.New(rand.NewPCG(1, 2)), learn.NewMat(shard.Dim, lanes), learn.NewMat(shard.Dim, lanes)
			for i := range w.V {
				w.V[i] = 0.5 * r.NormFloat64()
			}
			last := w.Rows(shard.Dim-classes, shard.Dim) // the last biases are held to a mean of 0
			last.Rows(0, 1).AddScaled(learn.NewMat(1, lanes), -1, last.Rows(1, 2))
			last.Rows(0, 1).AddScaled(last.Rows(0, 1), -1, last.Rows(2, 3))
			if err := cost.Gradient(&learn.Step{Lanes: lanes}, w, got); err != nil {
				t.Fatal(err)
			}
			for lane := range lanes {
				at, gradient := make([]float64, w.Dim), make([]float64, w.Dim)
				for d := range at {
					at[d], gradient[d] = w.Row(d)[lane], got.Row(d)[lane]
				}
				risk := func(w []float64) float64 { return problem.Objective(k, w)["training_loss"] }
				want := fd.Gradient(nil, risk, at, &fd.Settings{Formula: fd.Central, Step: 1e-6})
				if off := floats.Distance(gradient, want, math.Inf(1)); !(off < 1e-7) {
					t.Errorf("%s, agent %d, trial %d: the gradient is off by %.2g", name, k, lane, off)
				}
			}
		}
	}
}

func TestBatchesAverageToTheGradient(t *testing.T) {
	task := &Softmax{generatedFit()}
	task.Batch, task.L1 = 8, 0
	problem, err := task.Split(learn.Setting{Seed: 1, Names: []string{"a", "b"}})
	if err != nil {
		t.Fatal(err)
	}
	cost, _ := task.Cost(problem.Shards[0])
	const lanes = 4000
	dim := problem.Shards[0].Dim
	got, want := learn.NewMat(dim, lanes), make([]float64, dim)
	if err := cost.Gradient(&learn.Step{Lanes: lanes}, learn.NewMat(dim, lanes), got); err != nil {
		t.Fatal(err)
	}
	cost.(learn.Expecter).ExpectedGradient(make([]float64, dim), want)
	for d := range want {
		if row := got.Row(d); math.Abs(mean(row)-want[d]) > 0.03 || floats.Min(row) == floats.Max(row) {
			t.Errorf("coordinate %d has the mean %.3f over batches that begin %v, want %.3f", d, mean(row), row[:4], want[d])
		}
	}
}

// With weights of zero every class is as likely, so the loss is the logarithm of their number.
func TestTheLossOfManyRowsAndClassesDoesNotOverflow(t *testing.T) {
	var packed []float64
	for range passRows + 1 {
		row := example{label: 1, indices: []int32{0}, values: []float64{1}}
		packed = row.pack(packed, 1)
	}
	rows := testkit.Must(unpack(learn.Shard{Dim: 1, Values: packed}))
	for _, classes := range []int{2, 5000, 100_000} {
		c := classifier{perceptron: newPerceptron(1, nil, classes, false)}
		loss, _ := c.score(&rows, make([]float64, c.parameters))
		if want := math.Log(float64(classes)); !(math.Abs(loss-want) < 1e-12) {
			t.Errorf("%d classes: the loss is %v, want %v", classes, loss, want)
		}
	}
}
