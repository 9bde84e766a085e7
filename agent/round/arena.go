package round

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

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

func (b block) appendLabel(data []byte) []byte {
	return binary.AppendUvarint(append(data, b.name...), uint64(len(b.values)))
}

func (a *arena) appendTo(data []byte) []byte {
	for _, b := range a.blocks {
		data = append(b.appendLabel(data), kernel.Bytes(b.values)...)
	}
	return data
}

var errOtherState = errors.New("the checkpoint is of an agent with other state")

func (a *arena) restore(data []byte) error {
	for _, b := range a.blocks {
		label, values := b.appendLabel(nil), kernel.Bytes(b.values)
		if len(data) < len(label)+len(values) || !slices.Equal(data[:len(label)], label) {
			return errOtherState
		}
		data = data[len(label)+copy(values, data[len(label):]):]
	}
	if len(data) > 0 {
		return errOtherState
	}
	return nil
}
