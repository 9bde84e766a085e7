package round

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/agent/codec"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
)

// inbox implements learn.Inbox.
type inbox struct {
	dim, lanes int
	own        []learn.Mat
	links      []link
	faults     *faults // nil while none acts
	// Where all links carry plain frames of one size, and no fault acts, a round
	// reads the payloads where they lie and never touches the links.
	uniformBytes int
	payloads     [][]byte // nil in any other round

	// Mix sums the agent's own vector and those of the weighted links. With
	// blocks, weights has a row for each coordinate of the result.
	weighted []int
	weights  []float64
	blocks   bool
	inputs   [][]float64
}

type link struct {
	from    int
	dim     int
	size    int // of values
	widths  []int
	decoder codec.Decoder
	values  []float64 // this round's vectors, stacked
}

func (in *inbox) init(p *Program, spec plan.Agent, a *arena) {
	in.dim, in.lanes = spec.Shard.Dim, p.Trials
	in.links = make([]link, len(spec.Neighbours))
	ownWidths := p.strategy.Widths(in.dim)
	for i := range in.links {
		l := &in.links[i]
		l.from, l.dim, l.widths = spec.Neighbours[i], spec.NeighbourDims[i], ownWidths
		if l.dim != in.dim {
			l.widths = p.strategy.Widths(l.dim)
		}
		l.size = total(l.widths) * in.lanes
		if p.codec != nil {
			l.decoder = p.codec.Decoder(l.widths, a.within("decoder "+strconv.Itoa(l.from)))
		}
	}
	if p.codec == nil && !slices.ContainsFunc(spec.NeighbourDims, func(dim int) bool { return dim != in.dim }) {
		in.uniformBytes = 8 * total(ownWidths) * in.lanes
	}
}

// weigh lays a row out for Mix, leaving out the links that it gives no weight.
func (in *inbox) weigh(row plan.Row) {
	in.blocks, in.weighted, in.weights = row.Blocks, in.weighted[:0], in.weights[:0]
	rows, columns := 1, func(int) int { return 1 }
	if row.Blocks {
		rows, columns = in.dim, func(dim int) int { return dim }
	}
	blocks := [][]float64{row.Values[:rows*columns(in.dim)]}
	rest := row.Values[len(blocks[0]):]
	for i, l := range in.links {
		size := rows * columns(l.dim)
		if !allZero(rest[:size]) {
			in.weighted, blocks = append(in.weighted, i), append(blocks, rest[:size])
		}
		rest = rest[size:]
	}
	for d := range rows {
		for _, block := range blocks {
			width := len(block) / rows
			in.weights = append(in.weights, block[d*width:(d+1)*width]...)
		}
	}
	in.inputs = slices.Grow(in.inputs[:0], len(in.weights)/rows)[:len(in.weights)/rows]
}

func allZero(values []float64) bool {
	for _, v := range values {
		if v != 0 {
			return false
		}
	}
	return true
}

func (in *inbox) fill(own []learn.Mat, payloads [][]byte) error {
	in.own, in.payloads = own, payloads
	if in.uniformBytes > 0 && !slices.ContainsFunc(payloads, func(payload []byte) bool { return len(payload) != in.uniformBytes }) {
		return nil
	}
	in.payloads = nil
	for i := range in.links {
		if err := in.links[i].read(payloads[i]); err != nil {
			return err
		}
	}
	return nil
}

// read sets the link's values to those of a payload.
func (l *link) read(payload []byte) error {
	if l.decoder != nil {
		decoded, err := l.decoder.Decode(payload)
		if err != nil {
			return fmt.Errorf("the frame of agent %d: %w", l.from, err)
		}
		l.values = decoded.V
		return nil
	}
	if len(payload) != 8*l.size {
		return fmt.Errorf("the frame of agent %d has %d bytes, not %d", l.from, len(payload), 8*l.size)
	}
	l.values = kernel.Floats(payload)
	return nil
}

func (l *link) slot(slot, lanes int) []float64 {
	from := total(l.widths[:slot]) * lanes
	return l.values[from : from+l.widths[slot]*lanes]
}

// vector returns what a neighbour sent in a slot.
func (in *inbox) vector(neighbour, slot int) []float64 {
	l := &in.links[neighbour]
	if in.payloads != nil {
		l.values = kernel.Floats(in.payloads[neighbour])
	}
	return l.slot(slot, in.lanes)
}

func (in *inbox) Own(slot int) learn.Mat { return in.own[slot] }

func (in *inbox) Len() int {
	if in.faults != nil {
		return len(in.faults.heard)
	}
	return len(in.links)
}

func (in *inbox) From(neighbour, slot int) (v learn.Mat, ages []int32) {
	if in.faults != nil {
		neighbour = in.faults.heard[neighbour]
		ages = in.faults.lines[neighbour].ages(in.faults.round)
	}
	return learn.Mat{Dim: in.links[neighbour].widths[slot], Lanes: in.lanes, V: in.vector(neighbour, slot)}, ages
}

func (in *inbox) Mix(slot int, out learn.Mat) {
	in.sum(slot, out)
	if in.faults != nil && in.faults.damping != nil {
		damp(out, in.own[slot], in.faults.damping)
	}
}

func (in *inbox) sum(slot int, out learn.Mat) {
	if !in.blocks {
		in.inputs[0] = in.own[slot].V
		if inputs, payloads := in.inputs[1:], in.payloads; payloads != nil {
			from := 0
			for _, before := range in.own[:slot] {
				from += 8 * len(before.V)
			}
			for j, i := range in.weighted {
				inputs[j] = kernel.Floats(payloads[i][from:])
			}
		} else {
			for j, i := range in.weighted {
				inputs[j] = in.vector(i, slot)
			}
		}
		kernel.Mix(out.V, in.weights, in.inputs)
		return
	}
	rows := in.appendRows(in.inputs[:0], in.own[slot].V)
	for _, i := range in.weighted {
		rows = in.appendRows(rows, in.vector(i, slot))
	}
	for d := range out.Dim {
		kernel.Mix(out.Row(d), in.weights[d*len(rows):(d+1)*len(rows)], rows)
	}
}

func (in *inbox) appendRows(rows [][]float64, values []float64) [][]float64 {
	for ; len(values) > 0; values = values[in.lanes:] {
		rows = append(rows, values[:in.lanes])
	}
	return rows
}
