// Package dryrun finds out how long a plan's rounds will take under the simulated clock.
//
// It steps the real nodes, so that the model of time exists once. They have no data, one
// trial and, unless frames are compressed, one coordinate, which makes them quick.
package dryrun

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Setting is a plan whose agents wait for their frames.
type Setting struct {
	plan.Run
	Strategy learn.Strategy
	Kinds    agent.Kinds
}

// Network is a dry run.
type Network struct {
	program  *node.Program
	nodes    []*node.Node
	heard    [][]int
	payloads [][]byte
	round    int
	// record, if set, is called with each agent's times in each exchange.
	record func(agent int, t times)
}

// times are an agent's in one exchange.
type times struct {
	ready, end float64
	awaited    node.Arrival
}

// New builds the agents, as they are before round 1.
func New(s Setting) (*Network, error) {
	p, kinds := s.Program, s.Kinds
	p.Trials, p.Groups = 1, 0
	p.Faults = nil
	p.Scoring = plan.Scoring{}
	p.SteadyFrom = 0
	p.Task = section.Packed{Kind: "flat", JSON: []byte("{}")}
	kinds.Tasks = section.Table[learn.Task]{{Name: p.Task.Kind, New: func() learn.Task { return &flat{} }}}
	if _, isProgram := s.Strategy.(io.Closer); isProgram {
		p.Strategy = section.Packed{Kind: p.Strategy.Kind, JSON: []byte("{}")}
		kinds.Strategies = section.Table[learn.Strategy]{{Name: p.Strategy.Kind, New: func() learn.Strategy { return &standIn{s.Strategy} }}}
	}
	shrunk := s.shrinks()
	if shrunk && p.Timing.FrameBytes == 0 {
		for _, width := range s.Strategy.Widths(s.Agents[0].Shard.Dim) {
			p.Timing.FrameBytes += 8 * float64(width)
		}
	}
	program, err := node.Unpack(p, kinds)
	if err != nil {
		return nil, err
	}
	n := &Network{program: program, payloads: make([][]byte, len(s.Agents))}
	for _, spec := range s.Agents {
		dim := spec.Shard.Dim
		if shrunk {
			dim = 1
			spec.NeighbourDims = slices.Repeat([]int{1}, len(spec.Neighbours))
		}
		spec.Optimum = make([]float64, dim)
		spec.Shard = plan.Shard{Dim: dim, Start: spec.Optimum, Weight: spec.Shard.Weight}
		made, err := node.New(program, spec)
		if err != nil {
			return nil, err
		}
		n.nodes = append(n.nodes, made)
		n.heard = append(n.heard, spec.Neighbours)
	}
	return n, nil
}

// shrinks reports whether one coordinate can stand for all. A user's strategy may count on the true size.
func (s Setting) shrinks() bool {
	_, isProgram := s.Strategy.(io.Closer)
	return (isProgram || slices.Contains(strategy.Kinds.Names(), s.Program.Strategy.Kind)) && s.Program.Compression.Kind == "" &&
		!slices.ContainsFunc(s.Agents, func(a plan.Agent) bool { return a.Row.Blocks || a.Shard.Dim != s.Agents[0].Shard.Dim })
}

// Round runs the next round after some changes, and returns when it ends on the run's time axis.
func (n *Network) Round(changes []plan.Change) (time.Duration, error) {
	n.round++
	for _, change := range changes {
		n.nodes[change.Agent].Amend(change)
	}
	for step := range n.program.Exchanges {
		if err := n.exchange(plan.Exchange{Round: n.round, Step: step}); err != nil {
			return 0, fmt.Errorf("timing round %d: %w", n.round, err)
		}
	}
	latest := 0.0
	for _, agent := range n.nodes {
		seconds, _ := agent.Clock()
		latest = max(latest, seconds)
	}
	return curve.EndOf(n.round, latest, n.program.Timing.Period), nil
}

func (n *Network) exchange(at plan.Exchange) error {
	for k, agent := range n.nodes {
		frame, err := agent.Send(at)
		if err != nil {
			return err
		}
		n.payloads[k] = frame[proto.HeaderSize:]
	}
	for k, agent := range n.nodes {
		var t times
		t.ready, _ = agent.Clock()
		if err := agent.Combine(at, n.payloads, n.heard[k]); err != nil {
			return err
		}
		if n.record != nil {
			t.end, t.awaited = agent.Clock()
			n.record(k, t)
		}
	}
	return nil
}

// flat is a task whose gradient is zero.
type flat struct{}

func (*flat) Split(learn.Setting) (*learn.Problem, error) { return &learn.Problem{}, nil }
func (f *flat) Cost(learn.Shard) (learn.Cost, error)      { return f, nil }

func (*flat) Gradient(_ *learn.Step, _, out learn.Mat) error {
	clear(out.V)
	return nil
}

// standIn takes the place of a user's program. It takes the local steps, and sends to all neighbours in each exchange.
type standIn struct{ learn.Strategy }

func (s *standIn) Exchanges() int { return learn.Exchanges(s.Strategy) }

func (s *standIn) Learner(agent learn.Agent) (learn.Learner, error) {
	return &standInLearner{Agent: agent, options: s.Common()}, nil
}

type standInLearner struct {
	learn.Agent
	options *learn.Options
}

func (l *standInLearner) Send(s *learn.Step, _ []learn.Mat) error {
	if s.Exchange > 0 {
		return nil
	}
	return l.options.Adapt(s, l.Cost, l.W, l.W)
}

func (*standInLearner) Combine(*learn.Step, learn.Inbox) error { return nil }
