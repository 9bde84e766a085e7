package estimate_test

import (
	"math"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

// network is a plain simulation that shares nothing with the agents' code.
type network struct {
	seed  uint64
	truth *weights.Matrix
	taps  plan.Observer
	round int
	// psi and w hold every agent's values, by coordinate and then trial.
	psi, w [][]float64
	// disturb may change ψ before it is combined.
	disturb func()
	// spoil may change what the observer gets.
	spoil func(round int, psi, w [][]float64)
}

// randomGraph links each pair with the given chance.
func randomGraph(seed uint64, agents int, chance float64, directed bool) *graph.Graph {
	rng := random.NewKey(seed, "graph").Rand()
	var links []graph.Link
	for a := range agents {
		for b := range agents {
			if (a < b || directed) && rng.Float64() < chance {
				links = append(links, graph.Link{From: a, To: b})
			}
		}
	}
	return graph.New(graph.Numbered(agents), links, directed)
}

func metropolis(g *graph.Graph, dim int, rho float64) *weights.Matrix {
	m := &weights.Matrix{Graph: g}
	for _, neighbours := range g.Neighbours {
		row := []float64{rho}
		for _, l := range neighbours {
			weight := rho / float64(1+max(len(neighbours), len(g.Neighbours[l])))
			row = append(row, weight)
			row[0] -= weight
		}
		m.Rows = append(m.Rows, plan.Row{Values: row})
		m.Dims = append(m.Dims, dim)
	}
	return m
}

// newNetwork taps the first agents. The network learns by LMS unless it is autoregressive.
func newNetwork(seed uint64, truth *weights.Matrix, taps, trials int, autoregressive bool) *network {
	n := &network{seed: seed, truth: truth, taps: plan.Observer{
		Names: graph.Numbered(taps), Dims: truth.Dims[:taps], Trials: trials,
		Taps: plan.TapsState, Estimator: estimate.Auto, FromRound: 1001, Level: 0.001,
		Blocks: truth.Blocks(), Directed: truth.Graph.Directed, Complete: taps == len(truth.Dims),
		Autoregressive: autoregressive, Adapts: !autoregressive,
	}}
	if autoregressive {
		n.taps.Taps, n.taps.FromRound = plan.TapsPsi, 51
	}
	for k, dim := range truth.Dims {
		n.psi = append(n.psi, make([]float64, dim*trials))
		n.w = append(n.w, make([]float64, dim*trials))
		if k < taps {
			n.taps.Agents = append(n.taps.Agents, k)
		}
	}
	return n
}

func (n *network) step() {
	const stepSize = 0.01
	n.round++
	key, trials := random.NewKey(n.seed, "data"), n.taps.Trials
	noise := make([]float64, trials)
	for k, psi := range n.psi {
		key.At(k, 0, n.round).Normals(psi)
		if n.taps.Autoregressive {
			kernel.AddScaled(psi, psi, 1, n.w[k])
			continue
		}
		var draw [2]float64
		key.At(k, 2, 0).Uniforms(draw[:])
		key.At(k, 1, n.round).Normals(noise)
		target := []float64{1, -2, 0.5, 3, -1}[:n.truth.Dims[k]]
		gradient := make([]float64, len(psi))
		kernel.Regress(gradient, n.w[k], psi, noise, target, math.Sqrt(0.5+1.5*draw[0]), math.Sqrt(0.1+0.3*draw[1]))
		kernel.AddScaled(psi, n.w[k], -stepSize, gradient)
	}
	if n.disturb != nil {
		n.disturb()
	}
	for k, row := range n.truth.Rows {
		heard := [][]float64{n.psi[k]}
		for _, l := range n.truth.Graph.Neighbours[k] {
			heard = append(heard, n.psi[l])
		}
		if !row.Blocks {
			kernel.Mix(n.w[k], row.Values, heard)
			continue
		}
		clear(n.w[k])
		values := row.Values
		for _, psi := range heard {
			columns := len(psi) / trials
			for e, weight := range values[:n.truth.Dims[k]*columns] {
				out := n.w[k][e/columns*trials:][:trials]
				kernel.AddScaled(out, out, weight, psi[e%columns*trials:][:trials])
			}
			values = values[n.truth.Dims[k]*columns:]
		}
	}
}

func (n *network) tomograph(t testing.TB) *estimate.Tomograph {
	t.Helper()
	tomograph, err := estimate.NewTomograph(n.taps)
	if err != nil {
		t.Fatal(err)
	}
	return tomograph
}

// runTo shows the rounds up to the last to each tomograph.
func (n *network) runTo(last int, tomographs ...*estimate.Tomograph) {
	for n.round < last {
		n.step()
		taps := len(n.taps.Names)
		psi, w := append([][]float64(nil), n.psi[:taps]...), append([][]float64(nil), n.w[:taps]...)
		if n.spoil != nil {
			n.spoil(n.round, psi, w)
		}
		for _, tomograph := range tomographs {
			tomograph.Add(n.round, psi, w)
		}
	}
}

func (n *network) score(tomograph *estimate.Tomograph) *score.Report {
	return score.Tomography(tomograph.Result(), n.taps, n.truth)
}

// observe runs so many rounds past the transient.
func (n *network) observe(t testing.TB, rounds int) *score.Report {
	t.Helper()
	tomograph := n.tomograph(t)
	n.runTo(n.taps.FromRound+rounds-1, tomograph)
	return n.score(tomograph)
}

func wantExact(t *testing.T, r *score.Report) {
	t.Helper()
	if r.FalseLinks.Value != 0 || r.MissedLinks.Value != 0 || r.Links == 0 || r.Verdict != estimate.Conclusive {
		t.Errorf("%s found %d links, %g false, and missed %g; %s: %s",
			r.Estimator, r.Links, r.FalseLinks.Value, r.MissedLinks.Value, r.Verdict, r.Reason)
	}
}
