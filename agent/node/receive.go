package node

import (
	"fmt"
	"math"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/internal/link"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
)

// faultScratch is the working memory of a Combine under faults.
type faultScratch struct {
	frame  fault.Frame
	before []int32 // a receiver's SentIn at the start of the exchange
	trials kernel.LaneSet
}

func newFaultScratch(trials int) *faultScratch {
	return &faultScratch{before: make([]int32, trials), trials: kernel.NewLaneSet(trials)}
}

// receiveDisturbed fills the inbox with what the agent takes its neighbours to have sent.
func (n *Node) receiveDisturbed(payloads *payloadTable) error {
	scratch := n.program.faultScratches.Get().(*faultScratch)
	defer n.program.faultScratches.Put(scratch)

	f := n.faults
	f.heard = f.heard[:0]
	ages := n.inbox.scratch.Scratch(1).V
	clear(ages)
	for i, from := range n.inbox.neighbours {
		heard, err := n.receive(scratch, i, payloads.of(i), ages)
		if err != nil {
			return fmt.Errorf("the frame of agent %d: %w", from, err)
		}
		if heard {
			f.heard = append(f.heard, i)
		}
	}
	// Even an idle agent counts its bytes by the row, and no checkpoint holds an earlier one.
	if n.sequencer != nil {
		n.sequencer.weigh(&n.inbox)
	}
	if !f.idle {
		f.damping = n.damping(ages)
		n.forge()
	}
	return nil
}

// receive sets the values of link i, and reports whether the learner is to see
// them. It adds their share to each trial's mean age.
func (n *Node) receive(scratch *faultScratch, i int, payload []byte, ages []float64) (heard bool, err error) {
	l, state := &n.inbox.links[i], &n.faults.links[i]
	closed := state.unheard || n.config.Down
	sent := len(payload) > 0
	payload, err = n.messageIn(payload)
	if err != nil {
		return false, err
	}
	passedOver := sent && payload == nil // the neighbour chose to send this agent nothing
	came := len(payload) > 0
	// Even a frame that is discarded is decoded, to keep the codec in step.
	if came || !closed && !state.guarded {
		if err := l.read(payload); err != nil {
			return false, err
		}
	}
	if !came || closed {
		l.bytes = 0
	}
	switch {
	case came && closed:
		n.tally.Dropped++
	case came && !state.guarded:
		n.tally.Delivered++
	case payload == nil && n.program.Deadlines && !closed && !passedOver:
		n.tally.Missed++
	}
	if n.config.Down || state.unheard && n.config.Repaired {
		return false, nil
	}

	arrived := came
	if state.guarded {
		arrived = n.deliver(scratch, i, came && !closed) || came
	}
	switch {
	case n.faults.idle:
	case n.sequencer != nil && !arrived:
		return false, nil // and the link gets no weight
	case passedOver && !arrived:
		n.standInForAll(scratch, i)
		return false, nil
	case state.guarded:
		n.cope(scratch, i, ages)
	}
	return true, nil
}

// deliver passes a link's frame, if one came, through its faults to its
// receiver. It reports whether any earlier frame has arrived too.
func (n *Node) deliver(scratch *faultScratch, i int, came bool) bool {
	receiver, round := n.inbox.receiver(i), int32(n.inbox.scratch.Round)
	if n.program.OwnForMissing {
		copy(scratch.before, receiver.SentIn)
	}
	if came {
		n.pass(&scratch.frame, i)
		receiver.Accept(&scratch.frame, round, n.historyFor(&scratch.frame, i), scratch.trials)
	}
	n.inbox.links[i].values = receiver.Held
	if len(receiver.Queue) == 0 {
		return false
	}
	arrived, overtaken := receiver.Deliver(round, scratch.trials)
	n.tally.Overtaken += float64(overtaken) / float64(n.w.Lanes)
	return arrived > 0
}

// historyFor returns where a link's frame waits if it is late, or nil if other links have no use for it.
func (n *Node) historyFor(frame *fault.Frame, i int) *link.History {
	l := &n.inbox.links[i]
	if !frame.Late || !n.shares(l) || &frame.Values.V[0] != &l.values[0] {
		return nil
	}
	if l.late == nil {
		l.late = n.program.history(historyKey{sender: n.inbox.neighbours[i], step: n.inbox.step})
	}
	return l.late
}

// pass takes the frame of a link through its faults.
func (n *Node) pass(frame *fault.Frame, i int) {
	l, s := &n.inbox.links[i], &n.inbox.scratch.Step
	channel := s.Exchange*len(n.inbox.links) + i
	frame.Reset(learn.Mat{Dim: num.Sum(l.widths), Lanes: s.Lanes, V: l.values})
	frame.Round = s.Round
	for _, active := range n.faults.links[i].passers {
		frame.Key = active.keys[s.Exchange].At(n.inbox.neighbours[i], n.index, s.Round)
		n.passThrough(active, frame, channel)
	}
	n.tally.Dropped += 1 - frame.Alive()
	if n.hasDeadline() {
		n.missDeadline(frame, i)
	}
	n.tally.Delivered += frame.Alive()
}

func (n *Node) passThrough(active *activeFault, frame *fault.Frame, channel int) {
	frame.Tally = &n.tally.Faults[active.index]
	if memory, lanes := n.faults.memories[active.index], frame.Values.Lanes; len(memory) > 0 {
		frame.Memory = memory[channel*lanes:][:lanes]
	}
	frame.Tally.Seen += frame.Alive()
	active.passer.Pass(frame)
}

// messageIn returns the part of a payload that is for this agent.
func (n *Node) messageIn(payload []byte) ([]byte, error) {
	if n.addresser == nil || len(payload) == 0 {
		return payload, nil
	}
	return link.MessageTo(n.index, payload)
}

// cope puts the agent's own ψ where a receiver has nothing fit to use, and counts
// how old the rest is.
func (n *Node) cope(scratch *faultScratch, i int, ages []float64) {
	state, receiver, round := &n.faults.links[i], n.inbox.receiver(i), int32(n.inbox.scratch.Round)
	if receiver.Fresh(round) {
		return
	}
	// Unless own ψ stands in for all that is missing, scratch.before is all
	// zeros, and so picks the trials that have never heard anything.
	stale, ageSum, oldest := kernel.Ages(scratch.trials, receiver.SentIn, scratch.before, round)
	missing := scratch.trials.Len()
	if state.share > 0 {
		for trial, sentIn := range receiver.SentIn {
			ages[trial] += float64(state.share * float64(round-sentIn))
		}
	}
	trials := float64(n.w.Lanes)
	n.tally.Replaced += float64(missing) / trials
	n.tally.Stale += float64(stale) / trials
	n.tally.AgeSum += float64(ageSum) / trials
	n.tally.MaxAge = max(n.tally.MaxAge, float64(oldest))
	state.ownStoodIn = scratch.trials.Has(0)
	if missing > 0 {
		n.standIn(i, scratch.trials)
	}
}

// standInForAll gives the weight of a link to the agent's own vectors, and
// leaves what its receiver holds as it is.
func (n *Node) standInForAll(scratch *faultScratch, i int) {
	l := &n.inbox.links[i]
	l.values = n.inbox.scratch.Scratch(num.Sum(l.widths)).V
	for trial := range n.w.Lanes {
		scratch.trials.AddIf(trial, true)
	}
	n.standIn(i, scratch.trials)
}

// standIn writes the agent's own vectors over some trials of a link's.
func (n *Node) standIn(i int, trials kernel.LaneSet) {
	l := &n.inbox.links[i]
	for slot, own := range n.own {
		theirs := learn.Mat{Dim: l.widths[slot], Lanes: own.Lanes, V: l.slot(slot, own.Lanes)}
		for d := range theirs.Dim {
			mine := d % own.Dim
			if n.planned.Row.Blocks && theirs.Dim == l.dim && own.Dim == n.w.Dim {
				mine = n.counterpart(i, d)
			}
			trials.Copy(theirs.Row(d), own.Row(mine), own.Lanes)
		}
	}
}

// counterpart returns the agent's own coordinate that a neighbour's feeds most.
// With block weights the two need not be in the same place.
func (n *Node) counterpart(i, coordinate int) int {
	block, width := n.inbox.weightIn(n.planned.Row, i), n.inbox.links[i].dim
	best := coordinate % n.w.Dim
	for d := range n.w.Dim {
		if math.Abs(block[d*width+coordinate]) > math.Abs(block[best*width+coordinate]) {
			best = d
		}
	}
	return best
}

// Heard sorts the neighbours by what the first trial had of them in the latest
// exchange: that exchange's ψ, an earlier one, or none.
func (n *Node) Heard(round int) (fresh, stale, missing []int) {
	if n.reactor != nil {
		return n.reactor.senders, nil, nil
	}
	if !n.disturbed {
		return n.inbox.neighbours, nil, nil
	}
	heard := n.faults.heard
	for i, from := range n.inbox.neighbours {
		isHeard := len(heard) > 0 && heard[0] == i
		if isHeard {
			heard = heard[1:]
		}
		switch state := &n.faults.links[i]; {
		case n.faults.idle || !isHeard:
			missing = append(missing, from)
		case !state.guarded || int(n.inbox.receiver(i).SentIn[0]) == round:
			fresh = append(fresh, from)
		case state.ownStoodIn:
			missing = append(missing, from)
		default:
			stale = append(stale, from)
		}
	}
	return fresh, stale, missing
}
