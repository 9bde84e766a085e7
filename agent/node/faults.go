package node

import (
	"cmp"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/internal/link"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

// faultState is the side of a node that the fast path does without.
type faultState struct {
	// This much outlasts a round, and is saved. Each exchange of a round is a channel of its own.
	receivers []link.Receiver // by step and link
	memories  [][]int32       // by fault: a number for each step, link and trial, or the last round that a drift has moved

	// This much follows from the Program, the latest change and the round.
	links      []linkState
	own        []*activeFault // those that act on the agent itself
	distorters []*activeFault // those of them that change what it sends
	forgers    []*activeFault // those whose liars fit what they send to this agent

	// This much is the current exchange's.
	idle      bool      // the agent neither adapts, sends nor combines
	distorted bool      // it sent something other than the truth
	heard     []int     // the links that the learner sees
	damping   []float64 // a factor for each trial, or nil for none
	truth     learn.Mat
}

// linkState is how the link from one neighbour stands.
type linkState struct {
	guarded bool // frames may be missing, so its receivers keep what they hear
	// An injected fault guards it now, and did so before the latest review.
	hit, wasHit bool
	unheard     bool // the neighbour is down, or the link is cut
	passers     []*activeFault
	share       float64 // of the size of the agent's weights, where it damps for staleness

	ownStoodIn bool // for the first trial's vector, in the latest exchange
}

// activeFault is a fault that acts on this agent now.
type activeFault struct {
	fault.Fault
	passer   fault.Passer // the same, or nil
	index    int
	from, to int
	keys     []fault.Key // by step
	basis    [][]float64
}

// findFaults works out which faults act from round on, and until when that holds.
func (n *Node) findFaults(round int) error {
	if n.reviewFaults == 0 {
		n.upcoming = n.knownFaults()
	}
	n.reviewFaults = plan.Forever
	n.disturbed = false
	n.inbox.faults = nil
	if n.faults != nil {
		n.faults.reset()
	}
	if n.timing != nil {
		n.timing.reset()
	}
	// On the wall clock an agent may have skipped the very round.
	if restart := int32(n.config.Restart); n.restarted < restart && int(restart) <= round {
		n.restarted = restart
		if err := n.restart(); err != nil {
			return err
		}
	}
	upcoming := n.upcoming[:0]
	for _, f := range n.upcoming {
		over, err := n.activate(f, round)
		if err != nil {
			return err
		}
		if !over {
			upcoming = append(upcoming, f)
		}
	}
	n.upcoming = upcoming
	// The last message to this agent may have come long before the first one is missed.
	// So an addresser is always disturbed, and Send looks for one only then.
	if n.reactor == nil && (n.program.Deadlines || n.hasDeadline() || n.addresser != nil) {
		for i := range n.disturb().links {
			n.faults.links[i].guarded = true
		}
	}
	if n.config.Down || len(n.config.Unheard) > 0 || n.cost.shift.V != nil {
		n.disturb()
	}
	if n.faults != nil {
		n.prepareLinks()
	}
	return nil
}

// knownFaults returns those that concern this agent, in the scenario's order.
func (n *Node) knownFaults() (known []*plan.Fault) {
	for _, f := range n.config.Faults {
		known = append(known, &f)
	}
	byIndex := func(f plan.Fault, index int) int { return cmp.Compare(f.Index, index) }
	for _, f := range n.program.Faults {
		f, concerns := f.For(n.index)
		i, changedLive := slices.BinarySearchFunc(n.config.Faults, f.Index, byIndex)
		if changedLive {
			known[i].To = min(known[i].To, f.To)
		} else if concerns {
			known = append(known, new(f))
		}
	}
	slices.SortStableFunc(known, func(a, b *plan.Fault) int { return a.Index - b.Index })
	return known
}

// activate wires a fault in if it acts in round. Its links are guarded from the
// round before, so that there is a ψ to hold when the first frame goes missing.
func (n *Node) activate(f *plan.Fault, round int) (over bool, err error) {
	switch {
	case f.To < f.From:
		return true, nil
	case round < f.From-1:
		n.reviewFaults = min(n.reviewFaults, f.From-1)
		return false, nil
	}
	kind, err := n.program.fault(f.Section)
	if err != nil {
		return false, err
	}
	// A drift stays wired in after its end, to make up for rounds that were skipped.
	_, drifts := kind.(fault.Drifter)
	if f.To < round && !drifts {
		return true, nil
	}
	if round <= f.To {
		n.reviewFaults = min(n.reviewFaults-1, f.To) + 1
	}
	var target plan.Target
	if f.Targets != nil {
		target = f.Targets[0]
	}
	var active *activeFault
	if round < f.From {
		n.reviewFaults = min(n.reviewFaults, f.From)
	} else {
		active = n.newActiveFault(f, kind, target)
	}
	for i, from := range n.inbox.neighbours {
		_, hit := slices.BinarySearch(target.Senders, from)
		if !hit && !f.Links {
			continue
		}
		if active != nil {
			n.timing.shapeLink(kind, i)
		}
		state := &n.disturb().links[i]
		state.guarded = n.reactor == nil // a message stands for itself, and needs nothing held
		state.hit = true
		if active != nil && active.passer != nil {
			state.passers = append(state.passers, active)
		}
	}
	return false, nil
}

// newActiveFault also gives the fault its tally and its memory, unless it has them.
func (n *Node) newActiveFault(f *plan.Fault, kind fault.Fault, target plan.Target) *activeFault {
	state := n.disturb()
	active := &activeFault{Fault: kind, index: f.Index, from: f.From, to: f.To, basis: target.Basis}
	active.passer, _ = kind.(fault.Passer)
	for step := range n.program.Exchanges {
		active.keys = append(active.keys, fault.KeyOf(n.program.Seed, inStep(f.Name, step)).For(n.program.Group))
	}
	if f.Self || target.Self {
		state.own = append(state.own, active)
		n.timing.shapeAgent(kind)
		if _, distorts := kind.(fault.Distorter); distorts {
			state.distorters = append(state.distorters, active)
		}
	}
	if forger, ok := kind.(fault.Forger); ok && forger.Forges() {
		state.forgers = append(state.forgers, active)
	}

	n.tally.Faults = extended(n.tally.Faults, f.Index+1)
	state.memories = extended(state.memories, f.Index+1)
	if r, ok := kind.(fault.Rememberer); ok && r.Remembers() {
		state.memories[f.Index] = extended(state.memories[f.Index], len(state.receivers)*n.w.Lanes)
	} else if _, drifts := kind.(fault.Drifter); drifts {
		state.memories[f.Index] = extended(state.memories[f.Index], 1)
	}
	return active
}

// disturb takes the node off the fast path.
func (n *Node) disturb() *faultState {
	if n.faults == nil {
		n.inbox.makeLinks(n.widths)
		n.faults = &faultState{
			links:     make([]linkState, len(n.inbox.neighbours)),
			receivers: make([]link.Receiver, len(n.inbox.allLinks)),
		}
	}
	n.disturbed = true
	n.inbox.faults = n.faults
	return n.faults
}

func extended[T any](s []T, n int) []T { return append(s, make([]T, max(n-len(s), 0))...) }

func (f *faultState) reset() {
	f.own = f.own[:0]
	f.distorters = f.distorters[:0]
	f.forgers = f.forgers[:0]
	for i := range f.links {
		state := &f.links[i]
		*state = linkState{wasHit: state.hit, passers: state.passers[:0]}
	}
}

// prepareLinks gives each receiver the memory that it now needs, and no more.
func (n *Node) prepareLinks() {
	f := n.faults
	for i, from := range n.inbox.neighbours {
		_, f.links[i].unheard = slices.BinarySearch(n.config.Unheard, from)
	}
	for i := range f.receivers {
		state := &f.links[i%len(f.links)]
		// In lockstep a fault that begins on a closed link finds nothing held. The wall clock must agree.
		beginsClosed := state.hit && !state.wasHit && (state.unheard || n.config.Down)
		if !state.guarded || beginsClosed && n.program.Deadlines && n.addresser == nil {
			f.receivers[i] = link.Receiver{}
		}
		if state.guarded {
			f.receivers[i].Reserve(n.inbox.allLinks[i].size, n.w.Lanes)
		}
	}
	if n.program.DampStale {
		n.shareOutAges()
	}
}

// restart forgets what the agent has learnt and heard. The codecs stay as they
// are, in step with their other ends.
func (n *Node) restart() error {
	fresh := arena{lanes: n.w.Lanes}
	if _, _, err := n.newLearner(&fresh, n.w.Dim); err != nil {
		return err
	}
	for i, b := range fresh.blocks {
		copy(n.arena.blocks[i].values, b.values)
	}
	if n.faults != nil {
		clear(n.faults.receivers)
	}
	return nil
}
