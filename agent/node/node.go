// Package node is one agent's state machine: frames in, frames out, and no I/O.
// Every clock and every transport drives this same machine. It is not a supported API.
//
// For each exchange in turn, call [Node.Send] and then [Node.Combine]. While no
// fault acts, both take a fast path that never looks at the faults' state.
package node

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/psimesh/psimesh/agent/internal/codec"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// A strategy's random numbers come from streams that no task draws from.
const (
	sendStream    = "strategy.send"
	sendToStream  = "strategy.send-to"
	combineStream = "strategy.combine"
)

// Node is one agent.
type Node struct {
	program *Program
	index   int
	widths  []int
	arena   arena
	w       learn.Mat
	start   []float64 // or nil where the plan gave it none
	cost    agentCost
	learner learn.Learner
	scorer  learn.Scorer // the learner, if it is one
	inbox   inbox
	meter   meter

	receivers []int           // the agents that hear it
	addresser *addresser      // nil where all of them get the same message
	sequencer *sequencer      // nil where every round has the same graph
	encoders  []codec.Encoder // by step, for that same message; nil without compression
	reachable []int           // the receivers that it does not know to be down or cut off

	timing  *timing     // nil where the network takes no time
	clock   *roundClock // of a synchronous agent with a timing
	reactor *reactor    // of an asynchronous one

	// A neighbour can be one exchange behind, so two frames stay for resending.
	frames [2][]byte
	latest int         // which of the two
	sent   learn.Mat   // the latest vectors, stacked, as neighbours read them
	own    []learn.Mat // the same by slot, as the agent itself combines them

	hash  uint64
	tally plan.Tally

	planned   planned
	config    *plan.Change // the latest change
	restarted int32        // the latest Change.Restart that was carried out

	faults       *faultState   // nil until one acts
	disturbed    bool          // the fast path will not do
	reviewFaults int           // the round in which that may change; 0 after a change
	upcoming     []*plan.Fault // those that concern it and are not over
}

// planned is what the plan gave an agent, and a change may replace.
type planned struct {
	Row     plan.Row
	Optimum []float64
}

var noChange plan.Change

// New builds an agent as it is before round 1.
func New(p *Program, spec plan.Agent) (*Node, error) {
	n := &Node{
		program: p, index: spec.Index, start: spec.Shard.Start, receivers: spec.Receivers(), widths: p.strategy.Widths(spec.Shard.Dim),
		arena: arena{lanes: p.Trials}, planned: planned{Row: spec.Row, Optimum: spec.Optimum}, config: &noChange,
	}
	n.inbox.neighbours = spec.Neighbours
	var err error
	n.cost.Cost, err = p.task.Cost(spec.Shard)
	if err != nil {
		return nil, err
	}
	n.w, n.learner, err = n.newLearner(&n.arena, spec.Shard.Dim)
	if err != nil {
		return nil, err
	}
	n.scorer, _ = n.learner.(learn.Scorer)
	if exchanges := p.strategy.Common().Combinations; exchanges > 1 {
		n.learner = newRepeater(n.learner, exchanges, n.widths, p.Trials)
	}
	if len(spec.Turns) > 0 || p.Peers > 0 {
		n.sequencer = &sequencer{Learner: n.learner, turns: spec.Turns, peers: p.Peers, exchanges: p.Exchanges, receivers: n.receivers}
		n.learner = n.sequencer
	}
	n.prepareSending()
	n.inbox.init(p, spec, n.widths, &n.arena)
	n.shareReplicas()
	n.inbox.weigh(spec.Row)
	n.meter.init(spec, n.cost.Cost, &n.arena)
	n.meter.aim(spec.Optimum)
	n.reachable = n.receivers
	return n, n.prepareTiming(spec)
}

// newLearner builds in a all that the agent learns, as it is before it has learnt anything.
func (n *Node) newLearner(a *arena, dim int) (learn.Mat, learn.Learner, error) {
	w := a.Mat("w", dim)
	if err := n.setStart(w); err != nil {
		return w, nil, err
	}
	var cost learn.Cost = &n.cost
	if momentum := n.program.strategy.Common().Momentum; momentum > 0 {
		cost = &heavyBall{cost: cost, momentum: momentum, velocity: a.Mat("velocity", dim)}
	}
	learner, err := n.program.strategy.Learner(learn.Agent{
		Index: n.index, W: w, Cost: cost, Arena: a.within("strategy"),
		Neighbourhood: learn.Neighbourhood{Agents: n.program.Agents, Neighbours: n.inbox.neighbours, Receivers: n.receivers},
	})
	return w, learner, err
}

func (n *Node) prepareSending() {
	p := n.program
	n.own = make([]learn.Mat, len(n.widths))
	size, room := proto.HeaderSize+8*num.Sum(n.widths)*p.Trials, 0
	if p.Timing.Mode != plan.Untimed {
		room = stampBytes
	}
	for i := range n.frames {
		n.frames[i] = make([]byte, size, size+room)
	}
	if learner, ok := n.learner.(learn.Addresser); ok {
		n.addresser = n.newAddresser(learner)
	} else if p.codec != nil {
		n.sent = learn.NewMat(num.Sum(n.widths), p.Trials)
		for step := range p.Exchanges {
			n.encoders = append(n.encoders, p.codec.Encoder(n.widths, n.arena.within(inStep("encoder", step))))
		}
	}
}

// inStep names what each exchange of a round has one of.
func inStep(name string, step int) string {
	if step == 0 {
		return name
	}
	return name + " in exchange " + strconv.Itoa(step)
}

// Amend applies a change, between two rounds. It keeps the change's slices, and never writes to them.
func (n *Node) Amend(change plan.Change) {
	if change.Row.Values == nil {
		change.Row = n.planned.Row
	}
	if change.Optimum == nil {
		change.Optimum = n.planned.Optimum
	}
	n.inbox.weigh(change.Row)
	n.meter.aim(change.Optimum)
	n.config = &change
	n.reachable = n.receivers
	if n.timing != nil && len(change.Unheard) > 0 {
		n.reachable = slices.DeleteFunc(slices.Clone(n.receivers), func(to int) bool {
			_, unheard := slices.BinarySearch(change.Unheard, to)
			return unheard
		})
	}
	n.reviewFaults = 0
}

// Send adapts and returns the exchange's frame: room for the header and then the
// payload, which is empty if the agent is silent. The frame stays valid until
// the Send after next.
func (n *Node) Send(at plan.Exchange) ([]byte, error) {
	if at.Round >= n.reviewFaults {
		if err := n.findFaults(at.Round); err != nil {
			return nil, err
		}
	}
	scratch := n.program.borrowScratch(n.index, at, sendStream)
	defer n.program.scratches.Put(scratch)
	s := &scratch.Step

	n.latest ^= 1
	frame := n.frames[n.latest]
	if n.disturbed {
		n.beginExchange(s)
	}
	switch {
	case n.reactor != nil:
		return n.reactor.send(s, frame)
	case !n.disturbed:
	case n.faults.idle:
		return n.seal(s, frame[:proto.HeaderSize]), nil
	case n.addresser != nil:
		return n.sendAddressed(s)
	}
	if n.encoders == nil {
		// The learner writes straight into the frame.
		point(&n.sent, num.Sum(n.widths), s.Lanes, kernel.Floats(frame[proto.HeaderSize:]))
	}
	if err := n.write(s, &n.sent); err != nil {
		return nil, err
	}
	if n.disturbed {
		n.distortBroadcast(s)
	}
	if n.encoders != nil {
		frame = n.encoders[at.Step].Encode(s, n.sent, frame[:proto.HeaderSize])
		n.frames[n.latest] = frame
	}
	return n.seal(s, frame), nil
}

// write has the learner put its vectors in stacked.
func (n *Node) write(s *learn.Step, stacked *learn.Mat) error {
	split(n.own, stacked, n.widths)
	if err := n.learner.Send(s, n.own); err != nil {
		return err
	}
	// Neighbours would read whatever the frame held before.
	from := 0
	for slot, width := range n.widths {
		if own := n.own[slot].V; width > 0 && (len(own) == 0 || &own[0] != &stacked.V[from*stacked.Lanes]) {
			return fmt.Errorf("the strategy replaced out[%d] in Send; write into it, as with Copy", slot)
		}
		from += width
	}
	return nil
}

// seal counts a frame, adds it to the hash, and gives it its time.
func (n *Node) seal(s *learn.Step, frame []byte) []byte {
	const odd = 0x9E3779B97F4A7C15
	payload := frame[proto.HeaderSize:]
	n.hash = (bits.RotateLeft64(n.hash, 27) ^ xxh3.Hash(payload)) * odd
	n.tally.Published++
	n.tally.PayloadBytes += float64(len(payload))
	if n.clock != nil {
		return n.addStamp(frame, s.Round, len(payload))
	}
	return frame
}

// Combine ends the exchange, and is then done with the payloads. Those are in a table that many agents can
// share, at each neighbour's place. Where the Program has Deadlines, a nil payload is one that came too late.
func (n *Node) Combine(at plan.Exchange, table [][]byte, places []int) error {
	scratch := n.program.borrowScratch(n.index, at, combineStream)
	defer n.program.scratches.Put(scratch)
	s := &scratch.Step

	n.inbox.begin(scratch, n.own, table, places)
	var err error
	if n.reactor != nil {
		err = n.reactor.combine(s, &n.inbox.payloads)
	} else {
		err = n.combine(s)
	}
	if err == nil && at.Step == n.program.Exchanges-1 && !n.config.Down && !n.config.Unmeasured {
		n.meter.add(at.Round, n.cost.unshifted(s, n.w.V), s.Lanes)
	}
	return err
}

func (n *Node) combine(s *learn.Step) (err error) {
	payloads := &n.inbox.payloads
	if n.clock != nil {
		err = n.takeStamps(s, payloads)
	}
	switch {
	case err != nil:
	case n.disturbed:
		err = n.receiveDisturbed(payloads)
	default:
		err = n.inbox.fill(n.widths)
		n.tally.Delivered += float64(len(payloads.places))
	}
	if err != nil {
		return err
	}
	if !n.disturbed || !n.faults.idle {
		if err := n.learner.Combine(s, n.correctedInbox(s.Exchange)); err != nil {
			return err
		}
	}
	n.tally.LinkBytes += float64(n.inbox.bytesInUse())
	if n.clock != nil {
		n.wait()
	}
	return nil
}

// correctedInbox puts back what the codec left out of the agent's own ψ.
func (n *Node) correctedInbox(step int) learn.Inbox {
	if n.encoders == nil || n.disturbed && n.faults.distorted {
		return &n.inbox
	}
	return n.encoders[step].Correct(&n.inbox)
}

// Psi returns the first vector of the latest frame as neighbours read it, or nil
// if the agent was silent. Of addressed messages it returns the first.
func (n *Node) Psi() []float64 {
	if n.disturbed && n.faults.idle || n.sent.V == nil {
		return nil
	}
	return n.sent.Rows(0, n.widths[0]).V
}

// Estimate returns w.
func (n *Node) Estimate() learn.Mat { return n.w }

// Hash is a rolling hash of every payload sent. These systems forget, so the
// final estimate alone would hide a corrupted round.
func (n *Node) Hash() uint64 { return n.hash }

// Tally returns the agent's counts so far.
func (n *Node) Tally() plan.Tally {
	tally := n.tally
	tally.Faults = slices.Clone(tally.Faults)
	tally.LinkBytes /= float64(n.program.Trials) // the node counts whole frames, which is exact
	return tally
}

// split points each slot at its rows of the stacked vectors.
func split(slots []learn.Mat, stacked *learn.Mat, widths []int) {
	from := 0
	for slot, width := range widths {
		point(&slots[slot], width, stacked.Lanes, stacked.V[from*stacked.Lanes:(from+width)*stacked.Lanes:len(stacked.V)])
		from += width
	}
}

// point sets m field by field. A whole Mat is put together in memory and then
// copied in wider words, which stalls the processor for longer than a small sum takes.
func point(m *learn.Mat, dim, lanes int, v []float64) {
	m.Dim = dim
	m.Lanes = lanes
	m.V = v
}
