// Package learntest runs a strategy on psimesh's real agents, with no broker and
// no scenario, for the strategy's own tests.
//
// Agent k minimises Σ_d h_kd (w_d − t_kd)²/2. The curvatures h lie between 0.5 and
// 1.5 and the targets t differ, so only cooperation reaches [Network.Optimum].
//
// For a [learn.Asynchronous] strategy a gradient takes one second, and a round is a tick of a quarter of that.
package learntest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/internal/lockstep"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Setup describes a run. Only the strategy is needed.
type Setup struct {
	// Strategy is a pointer to its section. As on a host, agents get only its exported fields.
	Strategy learn.Strategy
	// Weights[k][l] is what agent k gives agent l, and it hears those that are not 0. The default is Ring(6).
	Weights [][]float64
	Dim     int     // 2 by default
	Trials  int     // 1 by default
	Noise   float64 // the deviation of the noise on each gradient
	Loss    float64 // the share of frames lost
	Latency float64 // the seconds that an asynchronous agent's messages take
}

// Ring returns equal weights on a ring of at least 3 agents.
func Ring(agents int) [][]float64 {
	return slices.Collect(slices.Chunk(lockstep.Circulant(agents, 1).RawMatrix().Data, agents))
}

// Network is a run in progress. Its methods fail the test if an agent fails.
type Network struct {
	run     *lockstep.Network
	shards  []plan.Shard
	weights [][]float64
	cut     map[int][]int
}

// New builds the agents, as they are before round 1.
func New(t testing.TB, s Setup) *Network {
	t.Helper()
	if s.Weights == nil {
		s.Weights = Ring(6)
	}
	keys, err := json.Marshal(s.Strategy)
	if err != nil {
		t.Fatal(err)
	}
	kind := section.Kind[learn.Strategy]{Name: "tested", New: func() learn.Strategy {
		return reflect.New(reflect.TypeOf(s.Strategy).Elem()).Interface().(learn.Strategy)
	}}
	program := plan.Program{
		Seed: 1, Trials: cmp.Or(s.Trials, 1), Strategy: section.Packed{Kind: kind.Name, JSON: keys},
		Task: lockstep.Section("bowl", fmt.Sprintf(`{"Noise": %g}`, s.Noise)),
	}
	if learn.ClockOf(s.Strategy) != learn.Synchronous {
		program.Timing = plan.Timing{Mode: plan.Ticking, Period: 0.25}
	}
	if s.Loss > 0 {
		loss := lockstep.Section("loss", fmt.Sprintf(`{"probability": %g}`, s.Loss))
		program.Faults = []plan.Fault{{Name: "loss", Section: loss, From: 1, To: plan.Forever, Links: true}}
	}
	agents := len(s.Weights)
	n := &Network{shards: lockstep.Bowls(agents, cmp.Or(s.Dim, 2), 1), weights: s.Weights, cut: map[int][]int{}}
	n.run = lockstep.New(t, lockstep.Setup{
		Kinds: node.Kinds{Strategies: section.Table[learn.Strategy]{kind}}, Program: program, Shards: n.shards,
		Weights: mat.NewDense(agents, agents, slices.Concat(s.Weights...)), Concurrent: true,
		Device: plan.Device{Compute: 1}, Channel: plan.Channel{Latency: s.Latency},
	})
	return n
}

// Run advances by some rounds.
func (n *Network) Run(rounds int) *Network {
	n.run.Run(rounds)
	return n
}

// Cut takes the link between two agents away. Each keeps the weight that it gave the other.
func (n *Network) Cut(k, l int) *Network {
	n.stopHearing(k, l)
	n.stopHearing(l, k)
	return n
}

func (n *Network) stopHearing(k, l int) {
	n.cut[k] = slices.Sorted(slices.Values(append(n.cut[k], l)))
	row := []float64{n.weights[k][k]}
	for other, weight := range n.weights[k] {
		switch {
		case other == k || weight == 0:
		case slices.Contains(n.cut[k], other):
			row[0] += weight
			row = append(row, 0)
		default:
			row = append(row, weight)
		}
	}
	n.run.Amend(plan.Change{Agent: k, Row: plan.Row{Values: row}, Unheard: n.cut[k], Repaired: true})
}

// Estimate returns an agent's w in one trial.
func (n *Network) Estimate(agent, trial int) []float64 {
	return n.run.Estimates(trial).RawRowView(agent)
}

// Optimum returns the minimiser of the summed costs.
func (n *Network) Optimum() []float64 { return lockstep.Agreement(n.shards).RawRowView(0) }

// Error returns how far any coordinate of any agent is from the optimum, in the first trial.
func (n *Network) Error() float64 {
	return lockstep.Distance(n.run.Estimates(0), lockstep.Agreement(n.shards))
}

// CheckRestores fails the test unless new agents, restored from a checkpoint, go on
// for some rounds exactly as these do. That finds state that is kept outside the arena.
func (n *Network) CheckRestores(rounds int) { n.run.CheckRestores(rounds) }
