package node

import (
	"errors"
	"io"
	"sync"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/internal/codec"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Kinds are the tables that agents are built from.
type Kinds struct {
	Tasks      section.Table[learn.Task]
	Strategies section.Table[learn.Strategy]
	Faults     section.Table[fault.Fault]
	Codecs     section.Table[codec.Codec]
}

// Program is a plan.Program unpacked. All nodes of a host share one.
type Program struct {
	plan.Program
	// Exchanges is how many times agents send and combine in a round.
	Exchanges int
	// Group, if set, is the trials that the nodes hold. Trials is then their count.
	Group *learn.TrialGroup

	task       learn.Task
	strategy   learn.Strategy
	codec      codec.Codec
	faultKinds section.Table[fault.Fault]
	faults     sync.Map // the unpacked ones, by kind and JSON
	histories  sync.Map // by historyKey

	// Nodes share working memory in turn, so that it stays in the cache.
	scratches      sync.Pool
	faultScratches sync.Pool
}

// Unpack builds the sections of p.
func Unpack(p plan.Program, kinds Kinds) (*Program, error) {
	program := &Program{Program: p, faultKinds: kinds.Faults}
	program.scratches.New = func() any { return &scratch{Step: learn.Step{Seed: p.Seed, Lanes: p.Trials, Group: program.Group}} }
	program.faultScratches.New = func() any { return newFaultScratch(p.Trials) }
	var errs [3]error
	program.task, errs[0] = kinds.Tasks.Unpack(p.Task)
	program.strategy, errs[1] = kinds.Strategies.Unpack(p.Strategy)
	if p.Compression.Kind != "" {
		program.codec, errs[2] = kinds.Codecs.Unpack(p.Compression)
	}
	if errs[1] == nil {
		program.Exchanges = learn.Exchanges(program.strategy)
	}
	return program, errors.Join(errs[:]...)
}

// CallsOut reports whether the task or the strategy holds something outside, such as a user's process.
func (p *Program) CallsOut() bool {
	_, task := p.task.(io.Closer)
	_, strategy := p.strategy.(io.Closer)
	return task || strategy
}

// Close releases whatever the task and the strategy hold, such as a user's process.
func (p *Program) Close() error {
	var err error
	for _, part := range []any{p.task, p.strategy} {
		if closer, ok := part.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	return err
}

// fault unpacks a fault's section, once for all nodes.
func (p *Program) fault(packed section.Packed) (fault.Fault, error) {
	key := packed.Kind + string(packed.JSON)
	if known, ok := p.faults.Load(key); ok {
		return known.(fault.Fault), nil
	}
	unpacked, err := p.faultKinds.Unpack(packed)
	if err == nil {
		p.faults.Store(key, unpacked)
	}
	return unpacked, err
}

// scratch is the working memory of one Send or Combine.
type scratch struct {
	learn.Step
	vectors [][]float64
	counted []int32
}

// upTo returns 0, 1, and so on, below n.
func (s *scratch) upTo(n int) []int32 {
	for i := len(s.counted); i < n; i++ {
		s.counted = append(s.counted, int32(i))
	}
	return s.counted[:n]
}

// inputs returns room for the terms of a sum.
func (s *scratch) inputs(n int) [][]float64 {
	if n > len(s.vectors) {
		s.vectors = make([][]float64, 2*n)
	}
	return s.vectors[:n]
}

// borrowScratch lends one, to be put back in p.scratches.
func (p *Program) borrowScratch(agent int, at plan.Exchange, stream string) *scratch {
	s := p.scratches.Get().(*scratch)
	s.Agent = agent
	s.Round, s.Exchange = at.Round, at.Step
	s.Stream = stream
	s.Draw = 0
	s.Reset()
	return s
}
