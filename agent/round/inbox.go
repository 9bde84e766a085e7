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
	neighbours []int
	faults     *faults // nil while none acts
	// Where all links carry plain frames of one size, and no fault acts, a round
	// reads the payloads where they lie. Such an agent has no links until it needs them.
	links        []link
	uniformBytes int
	payloads     Payloads // empty in any other round

	// Mix sums the agent's own vector and those of the weighted links. With
	// blocks, weights has a row for each coordinate of the result.
	weighted []int32
	weights  []float64
	blocks   bool
	desk     *desk // lent for a Combine
}

// Payloads holds what an agent's neighbours sent in a round. Many agents can share one table.
type Payloads struct {
	Table  [][]byte
	Places []int // of each neighbour, in the table
}

func (p Payloads) of(neighbour int) []byte { return p.Table[p.Places[neighbour]] }

type link struct {
	from    int
	dim     int
	size    int // of values
	widths  []int
	decoder codec.Decoder
	values  []float64 // this round's vectors, stacked
}

func (in *inbox) init(p *Program, spec plan.Agent, widths []int, a *arena) {
	in.dim, in.lanes, in.neighbours = spec.Shard.Dim, p.Trials, spec.Neighbours
	if p.codec == nil && !slices.ContainsFunc(spec.NeighbourDims, func(dim int) bool { return dim != in.dim }) {
		in.uniformBytes = 8 * total(widths) * in.lanes
		return
	}
	in.makeLinks(widths)
	for i := range in.links {
		l := &in.links[i]
		if l.dim = spec.NeighbourDims[i]; l.dim != in.dim {
			l.widths = p.strategy.Widths(l.dim)
			l.size = total(l.widths) * in.lanes
		}
		if p.codec != nil {
			l.decoder = p.codec.Decoder(l.widths, a.within("decoder "+strconv.Itoa(l.from)))
		}
	}
}

// makeLinks takes each neighbour to be of the agent's own size, unless there are links already.
func (in *inbox) makeLinks(widths []int) {
	if in.links != nil {
		return
	}
	in.links = make([]link, len(in.neighbours))
	for i, from := range in.neighbours {
		in.links[i] = link{from: from, dim: in.dim, size: total(widths) * in.lanes, widths: widths}
	}
}

// weigh lays a row out for Mix, leaving out the links that it gives no weight.
func (in *inbox) weigh(row plan.Row) {
	in.blocks, in.weighted = row.Blocks, slices.Grow(in.weighted[:0], len(in.neighbours))
	rows := 1
	if row.Blocks {
		rows = in.dim
	}
	blocks := append(make([][]float64, 0, 1+len(in.neighbours)), row.Values[:rows*rows])
	rest, count := row.Values[rows*rows:], rows*rows
	for i := range in.neighbours {
		size := rows * rows
		if row.Blocks && in.links != nil {
			size = rows * in.links[i].dim
		}
		if !allZero(rest[:size]) {
			in.weighted, blocks, count = append(in.weighted, int32(i)), append(blocks, rest[:size]), count+size
		}
		rest = rest[size:]
	}
	in.weights = slices.Grow(in.weights[:0], count)
	for d := range rows {
		for _, block := range blocks {
			width := len(block) / rows
			in.weights = append(in.weights, block[d*width:(d+1)*width]...)
		}
	}
}

func allZero(values []float64) bool {
	for _, v := range values {
		if v != 0 {
			return false
		}
	}
	return true
}

func (in *inbox) fill(own []learn.Mat, widths []int, payloads Payloads) error {
	in.own, in.payloads = own, payloads
	odd := 0
	for _, place := range payloads.Places {
		odd |= len(payloads.Table[place]) ^ in.uniformBytes
	}
	if in.uniformBytes > 0 && odd == 0 {
		return nil
	}
	in.payloads = Payloads{}
	in.makeLinks(widths)
	for i := range in.links {
		if err := in.links[i].read(payloads.of(i)); err != nil {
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
	if in.payloads.Table == nil {
		return in.links[neighbour].slot(slot, in.lanes)
	}
	return kernel.Floats(in.payloads.of(neighbour)[in.offset(slot):])[:len(in.own[slot].V)]
}

// offset returns where a slot begins in a uniform payload.
func (in *inbox) offset(slot int) (bytes int) {
	for _, before := range in.own[:slot] {
		bytes += 8 * len(before.V)
	}
	return bytes
}

func (in *inbox) Own(slot int) learn.Mat { return in.own[slot] }

func (in *inbox) Len() int {
	if in.faults != nil {
		return len(in.faults.heard)
	}
	return len(in.neighbours)
}

func (in *inbox) From(neighbour, slot int) (v learn.Mat, ages []int32) {
	if in.faults != nil {
		neighbour = in.faults.heard[neighbour]
		ages = in.faults.lines[neighbour].ages(in.faults.round)
	}
	values := in.vector(neighbour, slot)
	return learn.Mat{Dim: len(values) / in.lanes, Lanes: in.lanes, V: values}, ages
}

func (in *inbox) Mix(slot int, out learn.Mat) {
	in.sum(slot, out)
	if in.faults != nil && in.faults.damping != nil {
		damp(out, in.own[slot], in.faults.damping)
	}
}

func (in *inbox) sum(slot int, out learn.Mat) {
	if !in.blocks {
		inputs := in.desk.inputs(len(in.weights))
		inputs[0] = in.own[slot].V
		if heard, payloads := inputs[1:], in.payloads; payloads.Table != nil {
			offset := in.offset(slot)
			for j, i := range in.weighted {
				heard[j] = kernel.Floats(payloads.of(int(i))[offset:])
			}
		} else {
			for j, i := range in.weighted {
				heard[j] = in.vector(int(i), slot)
			}
		}
		kernel.Mix(out.V, in.weights, inputs)
		return
	}
	rows := in.appendRows(in.desk.inputs(len(in.weights) / in.dim)[:0], in.own[slot].V)
	for _, i := range in.weighted {
		rows = in.appendRows(rows, in.vector(int(i), slot))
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
