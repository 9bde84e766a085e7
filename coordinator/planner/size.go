package planner

import (
	"io"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

const (
	// An agent needs about this much besides its vectors, with its part of the plan.
	// Unless it is stepped directly it needs more, for its goroutine and its subscription.
	agentBytes     = 5 << 10
	goroutineBytes = 9 << 10
	linkBytes      = 200
	// A frame exists about this many times over: in the agent's buffers, in the
	// broker, at the receiver, and as garbage.
	frameCopies = 12
	// State exists once, once more on its way to a checkpoint, and as much again as garbage.
	stateCopies = 4
)

// checkSize refuses what could never fit. It is called before the weights are
// sought, and again once the faults are known.
func (p *Plan) checkSize() error {
	for k, dim := range p.dims {
		if frame := p.frameBytes(dim); frame > proto.MaxFrameBytes {
			return section.Errorf("trials", "agent %q would send %.1f GiB a round, and the limit is 1 GiB; use fewer trials or a smaller size", p.Names[k], frame/(1<<30))
		}
	}
	need, have := p.Memory(0, len(p.dims)), p.options.MemoryBytes
	if have > 0 && need > have {
		return section.Errorf("trials", "%d agents with %d trials need about %.1f GiB of memory, and this process may use %.1f; use fewer, or spread the agents over more machines",
			len(p.dims), p.Scenario.Trials, float64(need)/(1<<30), float64(have)/(1<<30))
	}
	return nil
}

// CallsProgram reports whether the task or the strategy is a user's program.
func (p *Plan) CallsProgram() bool {
	return p.Scenario.Task.Kind == "exec" || p.Scenario.Strategy.Kind == "exec"
}

func (p *Plan) frameBytes(dim int) (bytes float64) {
	for _, width := range p.Scenario.Strategy.Value.Widths(dim) {
		bytes += 8 * float64(width) * float64(p.Scenario.Trials)
	}
	return bytes
}

// Memory estimates the bytes that the agents from first up to end need, with a broker for them.
func (p *Plan) Memory(first, end int) int64 {
	exchanges := float64(learn.Exchanges(p.Scenario.Strategy.Value))
	learners := map[[2]int]learnerSize{} // by size and degree
	need := 0.0
	if !p.options.InMemory || p.Program.Deadlines || p.CallsProgram() {
		need = goroutineBytes * float64(end-first)
	}
	var hit []int
	var delayed []float64
	if p.Schedule != nil {
		hit, delayed = p.Schedule.HeldFrames()
	}
	for k := first; k < end; k++ {
		dim, degree := p.dims[k], len(p.Graph.Neighbours[k])
		learner, known := learners[[2]int{dim, degree}]
		if !known {
			learner = p.sizeLearner(k)
			learners[[2]int{dim, degree}] = learner
		}
		frame, sent := p.frameBytes(dim), 1.0
		if learner.addresses {
			sent = float64(degree)
		}
		held := 0.0 // frames that it keeps of its links
		if p.Schedule != nil {
			if p.missesFrames() || learner.addresses || p.sequenced() {
				hit[k] = degree
			}
			held = float64(hit[k]) + delayed[k]
		}
		if p.Scenario.Compression.Kind != "" {
			held += float64(degree) + sent
		}
		state := 8*float64(dim+learner.rows)*float64(p.Scenario.Trials) + held*exchanges*frame
		need += agentBytes + linkBytes*float64(degree) + frameCopies*sent*frame + stateCopies*state
	}
	return int64(min(need, 1<<62))
}

// learnerSize is an arena that counts what a learner asks for.
type learnerSize struct {
	rows      int
	addresses bool
}

func (s *learnerSize) Mat(_ string, dim int) learn.Mat {
	s.rows += dim
	return learn.NewMat(dim, 1)
}

// sizeLearner builds an agent's learner for one trial. One that fails here fails on its host too, which says why.
func (p *Plan) sizeLearner(k int) (size learnerSize) {
	strategy := p.Scenario.Strategy.Value
	if _, startsProcess := strategy.(io.Closer); startsProcess {
		return size
	}
	defer func() { _ = recover() }()
	neighbours := p.Graph.Neighbours[k]
	learner, _ := strategy.Learner(learn.Agent{
		Index: k, W: learn.NewMat(p.dims[k], 1), Cost: p.costs[k], Arena: &size,
		Neighbourhood: learn.Neighbourhood{Agents: len(p.dims), Neighbours: neighbours, Receivers: neighbours},
	})
	_, size.addresses = learner.(learn.Addresser)
	return size
}
