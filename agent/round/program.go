// Package round is one agent's state machine: frames in, frames out, and no I/O.
// Every clock and every transport drives this same machine.
package round

import (
	"errors"
	"io"
	"sync"

	"github.com/psimesh/psimesh/agent/codec"
	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Kinds are the tables that a host can build agents from.
type Kinds struct {
	Tasks      section.Table[learn.Task]
	Strategies section.Table[learn.Strategy]
}

// Program is a plan.Program unpacked. All machines of a host share one.
type Program struct {
	plan.Program
	task     learn.Task
	strategy learn.Strategy
	codec    codec.Codec
	desks    sync.Pool
	benches  sync.Pool
	sections sync.Map // of faults, by kind and JSON
}

// Unpack builds the sections of p.
func Unpack(p plan.Program, kinds Kinds) (*Program, error) {
	program := &Program{Program: p}
	program.desks.New = func() any { return &desk{Step: learn.Step{Seed: p.Seed, Lanes: p.Trials}} }
	program.benches.New = func() any { return newBench(p.Trials) }
	var errs [3]error
	program.task, errs[0] = kinds.Tasks.Unpack(p.Task)
	program.strategy, errs[1] = kinds.Strategies.Unpack(p.Strategy)
	if p.Compression.Kind != "" {
		program.codec, errs[2] = codec.Kinds.Unpack(p.Compression)
	}
	return program, errors.Join(errs[:]...)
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

// fault unpacks a fault's section, once for all machines.
func (p *Program) fault(packed section.Packed) (fault.Fault, error) {
	key := packed.Kind + string(packed.JSON)
	if known, ok := p.sections.Load(key); ok {
		return known.(fault.Fault), nil
	}
	unpacked, err := fault.Kinds.Unpack(packed)
	if err == nil {
		p.sections.Store(key, unpacked)
	}
	return unpacked, err
}

// desk is working memory. Machines share it in turn, so it stays in the cache.
type desk struct {
	learn.Step
	vectors [][]float64
}

// inputs returns room for the terms of a sum.
func (d *desk) inputs(n int) [][]float64 {
	if n > len(d.vectors) {
		d.vectors = make([][]float64, 2*n)
	}
	return d.vectors[:n]
}

// desk lends one; hand it back to p.desks.
func (p *Program) desk(agent, round int) *desk {
	d := p.desks.Get().(*desk)
	d.Agent, d.Round, d.Draw = agent, round, 0
	d.Reset()
	return d
}
