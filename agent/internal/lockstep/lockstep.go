// Package lockstep drives real agents without a host or a bus, for the tests
// of strategies and codecs, and for package learntest.
package lockstep

import (
	"errors"
	"math"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/internal/codec"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Setup describes a run.
type Setup struct {
	Kinds   node.Kinds // Bowl is added to its tasks
	Program plan.Program
	Shards  []plan.Shard
	// Weights is N × N, or else has a row for each coordinate of each agent.
	Weights *mat.Dense
	// Device and Channel are those of every agent and link, where the Program has a Timing.
	Device  plan.Device
	Channel plan.Channel
	// Concurrent gives each agent a goroutine, as a host does.
	Concurrent bool
}

// Section returns a packed section.
func Section(kind, json string) section.Packed { return section.Packed{Kind: kind, JSON: []byte(json)} }

// Network is a run in progress.
type Network struct {
	Machines []*node.Node
	Round    int
	// Tamper, if set, may rewrite each payload on its way.
	Tamper func(agent int, payload []byte) []byte

	t       testing.TB
	setup   Setup
	program *node.Program
	changes []plan.Change
	specs   []plan.Agent
}

// New builds the agents.
func New(t testing.TB, setup Setup) *Network {
	t.Helper()
	kinds := setup.Kinds
	kinds.Tasks = append(slices.Clone(kinds.Tasks), section.Kind[learn.Task]{Name: "bowl", New: func() learn.Task { return &Bowl{} }})
	kinds.Faults = append(fault.WithDefaults(kinds.Faults), fault.Kinds...)
	kinds.Codecs = codec.Kinds
	setup.Program.Agents = len(setup.Shards)
	program, err := node.Unpack(setup.Program, kinds)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := program.Close(); err != nil {
			t.Error(err)
		}
	})
	n := &Network{t: t, setup: setup, program: program}
	for k := range setup.Shards {
		n.specs = append(n.specs, setup.spec(k))
		m, err := node.New(program, n.specs[k])
		if err != nil {
			t.Fatal(err)
		}
		n.Machines = append(n.Machines, m)
	}
	return n
}

func (s Setup) block(k, l int) []float64 {
	size := s.Weights.RawMatrix().Rows / len(s.Shards)
	return mat.DenseCopyOf(s.Weights.Slice(k*size, (k+1)*size, l*size, (l+1)*size)).RawMatrix().Data
}

func (s Setup) hears(k, l int) bool {
	return k != l && slices.ContainsFunc(s.block(k, l), func(a float64) bool { return a != 0 })
}

func (s Setup) spec(k int) plan.Agent {
	own := s.block(k, k)
	spec := plan.Agent{Index: k, Shard: s.Shards[k], Row: plan.Row{Blocks: len(own) > 1, Values: own}}
	for l, shard := range s.Shards {
		if s.hears(k, l) {
			spec.Neighbours = append(spec.Neighbours, l)
			spec.NeighbourDims = append(spec.NeighbourDims, shard.Dim)
			spec.Row.Values = append(spec.Row.Values, s.block(k, l)...)
		}
		switch hears, isHeard := s.hears(k, l), s.hears(l, k); {
		case hears && !isHeard:
			spec.OneWay = append(spec.OneWay, l)
		case isHeard && !hears:
			spec.Listeners = append(spec.Listeners, l)
		}
	}
	spec.Device = s.Device
	spec.Channels = slices.Repeat([]plan.Channel{s.Channel}, len(spec.Neighbours))
	return spec
}

// Amend changes an agent before its next round.
func (n *Network) Amend(change plan.Change) {
	n.changes = append(n.changes, change)
	n.Machines[change.Agent].Amend(change)
}

// Run advances by some rounds.
func (n *Network) Run(rounds int) *Network {
	n.t.Helper()
	for range rounds {
		if err := n.step(); err != nil {
			n.t.Fatalf("round %d: %v", n.Round, err)
		}
	}
	return n
}

func (n *Network) step() error {
	n.Round++
	for step := range n.program.Exchanges {
		if err := n.exchange(plan.Exchange{Round: n.Round, Step: step}); err != nil {
			return err
		}
	}
	return nil
}

func (n *Network) exchange(at plan.Exchange) error {
	payloads := make([][]byte, len(n.Machines))
	err := n.each(func(k int) error {
		frame, err := n.Machines[k].Send(at)
		if err != nil {
			return err
		}
		payloads[k] = frame[proto.HeaderSize:]
		if n.Tamper != nil {
			payloads[k] = n.Tamper(k, slices.Clone(payloads[k]))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return n.each(func(k int) error {
		return n.Machines[k].Combine(at, payloads, n.specs[k].Neighbours)
	})
}

func (n *Network) each(turn func(k int) error) error {
	var group errgroup.Group
	var err error
	for k := range n.Machines {
		if n.setup.Concurrent {
			group.Go(func() error { return turn(k) })
		} else {
			err = errors.Join(err, turn(k))
		}
	}
	return errors.Join(err, group.Wait())
}

// Estimates returns one trial's estimates, a row for each agent.
func (n *Network) Estimates(trial int) *mat.Dense {
	estimates := mat.NewDense(len(n.Machines), n.setup.Shards[0].Dim, nil)
	estimates.Apply(func(k, d int, _ float64) float64 { return n.Machines[k].Estimate().Row(d)[trial] }, estimates)
	return estimates
}

// CheckRestores fails the test unless new agents, restored from a checkpoint of
// n, go on exactly as n does.
func (n *Network) CheckRestores(rounds int) {
	n.t.Helper()
	restored := New(n.t, n.setup)
	restored.Round = n.Round
	for _, change := range n.changes {
		restored.Amend(change)
	}
	for k, m := range n.Machines {
		if err := restored.Machines[k].Restore(m.Save()); err != nil {
			n.t.Fatal(err)
		}
	}
	n.Run(rounds)
	for k, m := range restored.Run(rounds).Machines {
		if m.Hash() != n.Machines[k].Hash() || !slices.Equal(m.Estimate().V, n.Machines[k].Estimate().V) {
			n.t.Fatalf("agent %d went another way after a restore", k)
		}
	}
}

// Distance returns the largest difference between two matrices, or +Inf if one is NaN.
func Distance(a, b mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(a, b)
	largest := 0.0
	for _, v := range difference.RawMatrix().Data {
		if math.IsNaN(v) {
			return math.Inf(1)
		}
		largest = max(largest, math.Abs(v))
	}
	return largest
}

// Circulant returns equal weights on a ring where each agent hears reach others on each side.
func Circulant(agents, reach int) *mat.Dense {
	a := mat.NewDense(agents, agents, nil)
	for k := range agents {
		for step := -reach; step <= reach; step++ {
			a.Set(k, (k+step+agents)%agents, 1/float64(2*reach+1))
		}
	}
	return a
}
