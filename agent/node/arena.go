package node

import "github.com/psimesh/psimesh/agent/learn"

// arena holds all of an agent's numbers that outlast a round.
type arena struct {
	lanes  int
	blocks []block
}

type block struct {
	name   string
	values []float64
}

// Mat implements learn.Arena.
func (a *arena) Mat(name string, dim int) learn.Mat {
	m := learn.NewMat(dim, a.lanes)
	a.keep(name, m.V)
	return m
}

// keep makes values part of the state.
func (a *arena) keep(name string, values []float64) {
	a.blocks = append(a.blocks, block{name, values})
}

// within returns an arena whose names cannot clash with those of another prefix.
func (a *arena) within(prefix string) learn.Arena { return prefixed{a, prefix} }

type prefixed struct {
	arena  *arena
	prefix string
}

func (p prefixed) Mat(name string, dim int) learn.Mat { return p.arena.Mat(p.prefix+"/"+name, dim) }
