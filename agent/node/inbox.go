package node

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/agent/internal/codec"
	"github.com/psimesh/psimesh/agent/internal/link"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/plan"
)

// inbox implements learn.Inbox.
type inbox struct {
	dim, lanes, exchanges int
	neighbours            []int
	faults                *faultState // nil on the fast path

	// Where all links carry plain frames of one size, the fast path reads the
	// payloads where they lie. Such an agent has no links until it needs them.
	uniformBytes int
	allLinks     []inLink // by step and neighbour

	// Mix sums the agent's own vector and those of the weighted links. With
	// blocks, weights has a row for each coordinate of the result.
	row      plan.Row
	weighted []int32
	weights  []float64

	// This much is the current exchange's.
	scratch  *scratch
	step     int
	own      []learn.Mat
	links    []inLink
	payloads payloadTable
	inPlace  bool // they are read where they lie
	readEach bool // the learner has looked at single neighbours
}

// payloadTable holds what an agent's neighbours sent in an exchange. Many agents can share one table.
type payloadTable struct {
	table  [][]byte
	places []int // of each neighbour, in the table

	trailer int // bytes at the end of each that are left out
}

func (p *payloadTable) of(neighbour int) []byte {
	payload := p.table[p.places[neighbour]]
	return payload[:max(len(payload)-p.trailer, 0)]
}

// inLink is what one neighbour sends in one exchange of each round.
type inLink struct {
	dim     int
	widths  []int
	size    int // of values
	before  int // the sizes of the neighbours before it, summed
	decoder codec.Decoder
	replica *link.Shared  // where it is set, it stands for the decoder's state
	late    *link.History // the sender's, once a frame has been late

	values []float64 // the latest vectors, stacked
	bytes  int       // that they took on the link
}

func (in *inbox) init(p *Program, spec plan.Agent, widths []int, a *arena) {
	in.dim, in.lanes = spec.Shard.Dim, p.Trials
	in.exchanges = p.Exchanges
	if p.codec == nil && !slices.ContainsFunc(spec.NeighbourDims, func(dim int) bool { return dim != in.dim }) {
		in.uniformBytes = 8 * num.Sum(widths) * in.lanes
		return
	}
	for step := range p.Exchanges {
		before := 0
		for i, dim := range spec.NeighbourDims {
			l := inLink{dim: dim, widths: widths, before: before}
			if dim != in.dim {
				l.widths = p.strategy.Widths(dim)
			}
			l.size = num.Sum(l.widths) * in.lanes
			if p.codec != nil {
				l.decoder = p.codec.Decoder(l.widths, a.within(inStep("decoder "+strconv.Itoa(in.neighbours[i]), step)))
			}
			in.allLinks = append(in.allLinks, l)
			before += dim
		}
	}
}

// makeLinks takes each neighbour to be of the agent's own size, unless there are links already.
func (in *inbox) makeLinks(widths []int) {
	if in.allLinks != nil {
		return
	}
	in.allLinks = make([]inLink, in.exchanges*len(in.neighbours))
	for i := range in.allLinks {
		in.allLinks[i] = inLink{dim: in.dim, widths: widths, size: num.Sum(widths) * in.lanes, before: i % len(in.neighbours) * in.dim}
	}
	in.selectLinks()
}

func (in *inbox) selectLinks() {
	if in.allLinks != nil {
		in.links = in.allLinks[in.step*len(in.neighbours):][:len(in.neighbours)]
	}
}

func (in *inbox) receiver(i int) *link.Receiver {
	return &in.faults.receivers[in.step*len(in.neighbours)+i]
}

// weightIn returns a neighbour's weight in a row: one number, or a block.
func (in *inbox) weightIn(row plan.Row, i int) []float64 {
	switch {
	case !row.Blocks:
		return row.Values[1+i:][:1]
	case in.allLinks == nil:
		return row.Values[(1+i)*in.dim*in.dim:][:in.dim*in.dim]
	}
	l := &in.allLinks[i]
	return row.Values[(in.dim+l.before)*in.dim:][:in.dim*l.dim]
}

// weigh lays a row out for Mix, leaving out the links that it gives no weight.
func (in *inbox) weigh(row plan.Row) {
	height := 1
	if row.Blocks {
		height = in.dim
	}
	in.row = row
	in.weighted = slices.Grow(in.weighted[:0], len(in.neighbours))
	for i := range in.neighbours {
		if slices.ContainsFunc(in.weightIn(row, i), func(a float64) bool { return a != 0 }) {
			in.weighted = append(in.weighted, int32(i))
		}
	}
	in.weights = slices.Grow(in.weights[:0], len(row.Values))
	for d := range height {
		in.weights = append(in.weights, row.Values[d*height:][:height]...)
		for _, i := range in.weighted {
			block := in.weightIn(row, int(i))
			width := len(block) / height
			in.weights = append(in.weights, block[d*width:][:width]...)
		}
	}
}

// begin empties the inbox for an exchange.
func (in *inbox) begin(s *scratch, own []learn.Mat, table [][]byte, places []int) {
	in.scratch = s
	in.step = s.Exchange
	in.own = own
	in.payloads.table = table
	in.payloads.places = places
	in.payloads.trailer = 0
	in.inPlace = false
	in.readEach = false
	in.selectLinks()
}

// fill is the fast path's way of receiving.
func (in *inbox) fill(widths []int) error {
	payloads, table := &in.payloads, in.payloads.table
	odd, usual := 0, in.uniformBytes+payloads.trailer
	for _, place := range payloads.places {
		odd |= len(table[place]) ^ usual
	}
	if in.uniformBytes > 0 && odd == 0 {
		in.inPlace = true
		return nil
	}
	in.makeLinks(widths)
	for i, from := range in.neighbours {
		if err := in.links[i].read(payloads.of(i)); err != nil {
			return fmt.Errorf("the frame of agent %d: %w", from, err)
		}
	}
	return nil
}

// read sets the link's values to those of a payload.
func (l *inLink) read(payload []byte) error {
	l.bytes = len(payload)
	if l.replica != nil {
		var err error
		l.replica, err = l.replica.Advance(payload, l.decoder.Apply)
		l.values = l.replica.Values
		return err
	}
	if l.decoder != nil {
		decoded, err := l.decoder.Decode(payload)
		l.values = decoded.V
		return err
	}
	if len(payload) != 8*l.size {
		return fmt.Errorf("it has %d bytes, not %d", len(payload), 8*l.size)
	}
	l.values = kernel.Floats(payload)
	return nil
}

func (l *inLink) slot(slot, lanes int) []float64 {
	from := num.Sum(l.widths[:slot]) * lanes
	return l.values[from : from+l.widths[slot]*lanes]
}

// linksInUse returns those that the agent used in this exchange. One without a
// weight is in use only for a learner that looks past the weights.
func (in *inbox) linksInUse() []int32 {
	if !in.readEach {
		return in.weighted
	}
	return in.scratch.upTo(len(in.neighbours))
}

// bytesInUse returns what was sent on those links.
func (in *inbox) bytesInUse() (bytes int) {
	if in.inPlace {
		return len(in.linksInUse()) * in.uniformBytes
	}
	for _, i := range in.linksInUse() {
		bytes += in.links[i].bytes
	}
	return bytes
}

func (in *inbox) bytesFrom(neighbour int) int {
	if in.inPlace {
		return in.uniformBytes
	}
	return in.links[neighbour].bytes
}

// vector returns what a neighbour sent in a slot.
func (in *inbox) vector(neighbour, slot int) []float64 {
	if !in.inPlace {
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

// linkOf returns the link of the i-th neighbour that the learner sees.
func (in *inbox) linkOf(i int) int {
	if in.faults != nil {
		return in.faults.heard[i]
	}
	return i
}

func (in *inbox) Neighbour(i int) int { return in.neighbours[in.linkOf(i)] }

func (in *inbox) Weight(i int) learn.Weight { return in.weight(in.weightIn(in.row, in.linkOf(i))) }

func (in *inbox) OwnWeight() learn.Weight {
	if in.row.Blocks {
		return in.weight(in.row.Values[:in.dim*in.dim])
	}
	return in.weight(in.row.Values)
}

func (in *inbox) weight(values []float64) learn.Weight {
	if in.row.Blocks {
		return learn.Weight{Scalar: math.NaN(), Block: values}
	}
	return learn.Weight{Scalar: values[0]}
}

func (in *inbox) From(i, slot int) (v learn.Mat, ages []int32) {
	in.readEach = true
	i = in.linkOf(i)
	if in.faults != nil && in.faults.links[i].guarded {
		ages = in.receiver(i).Ages(int32(in.scratch.Round))
	}
	values := in.vector(i, slot)
	return learn.Mat{Dim: len(values) / in.lanes, Lanes: in.lanes, V: values}, ages
}

func (in *inbox) Mix(slot int, out learn.Mat) {
	if in.row.Blocks {
		in.mixBlocks(slot, out)
	} else {
		in.mixScalars(slot, out)
	}
	if in.faults != nil && in.faults.damping != nil {
		damp(out, in.own[slot], in.faults.damping)
	}
}

func (in *inbox) mixScalars(slot int, out learn.Mat) {
	inputs := in.scratch.inputs(len(in.weights))
	inputs[0] = in.own[slot].V
	if in.inPlace {
		kernel.MixFrames(out.V, in.weights, inputs, in.payloads.table, in.payloads.places, in.weighted, in.offset(slot))
		return
	}
	for j, i := range in.weighted {
		inputs[1+j] = in.vector(int(i), slot)
	}
	kernel.Mix(out.V, in.weights, inputs)
}

func (in *inbox) mixBlocks(slot int, out learn.Mat) {
	rows := in.appendRows(in.scratch.inputs(len(in.weights) / in.dim)[:0], in.own[slot].V)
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
