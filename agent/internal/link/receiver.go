// Package link is what the network does to a frame: it passes frames through a
// link's faults, keeps those that are late, and holds the newest that arrived.
package link

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/kernel"
)

// Receiver is the receiving end of a link on which frames may be missing. In
// each trial it holds the newest frame that has arrived.
type Receiver struct {
	Held   []float64
	SentIn []int32 // the round in which each trial's held values were sent, or 0
	// Queue is oldest first, and no longer than the longest delay. Beyond its
	// length lie delivered frames, whose memory is used again.
	Queue []DelayedFrame

	freshIn int32 // the last round whose frame came on time in every trial
	ages    []int32
}

// DelayedFrame is a frame on its way.
type DelayedFrame struct {
	SentIn int32
	Next   int32   // the earliest of Due
	Due    []int32 // the round in which it arrives in each trial
	Values []float64

	shared *Shared // where Values lie, unless they are the frame's own
}

// Reserve makes room for frames of so many numbers, and keeps what is held.
func (r *Receiver) Reserve(size, trials int) {
	if r.Held == nil {
		r.Held = make([]float64, size)
		r.SentIn = make([]int32, trials)
	}
}

// Fresh reports whether the frame of round came on time in every trial.
func (r *Receiver) Fresh(round int32) bool { return r.freshIn == round }

// Accept takes in a frame that was sent in round and has passed its faults.
// If it is late it is kept in the sender's history, unless that is nil.
func (r *Receiver) Accept(frame *fault.Frame, round int32, history *History, scratch kernel.LaneSet) {
	if frame.Late {
		r.enqueue(frame, round, history)
		return
	}
	scratch.AtMost(frame.Delay, 0)
	scratch.Fill(r.SentIn, round)
	scratch.Copy(r.Held, frame.Values.V, len(r.SentIn))
	if frame.Losses == 0 {
		r.freshIn = round
	}
}

func (r *Receiver) enqueue(frame *fault.Frame, round int32, history *History) {
	r.Queue = slices.Grow(r.Queue, 1)[:len(r.Queue)+1]
	d := &r.Queue[len(r.Queue)-1]
	d.SentIn = round
	d.Next = round // until Deliver has looked
	d.Due = slices.Grow(d.Due[:0], len(frame.Delay))[:len(frame.Delay)]
	kernel.SetDue(d.Due, frame.Delay, round, fault.Lost)
	if history == nil {
		d.Values = append(d.Values[:0], frame.Values.V...)
		return
	}
	d.shared = history.Keep(frame.Values.V, round)
	d.Values = d.shared.Values
}

// Deliver takes in what is due by round. It counts, over trials, the frames that
// arrived, and those of them that came no sooner than a newer one.
func (r *Receiver) Deliver(round int32, scratch kernel.LaneSet) (arrived, overtaken int) {
	newest := 0
	for i := len(r.Queue) - 1; i >= 0; i-- {
		d := &r.Queue[i]
		if d.Next > round {
			continue
		}
		var due int
		due, d.Next = kernel.Arrive(scratch, d.Due, r.SentIn, d.SentIn, round)
		scratch.Copy(r.Held, d.Values, len(r.SentIn))
		arrived += due
		newest += scratch.Len()
	}
	r.dropDelivered()
	return arrived, arrived - newest
}

func (r *Receiver) dropDelivered() {
	kept := 0
	for i := range r.Queue {
		switch d := &r.Queue[i]; {
		case d.Next != kernel.Never:
			r.Queue[kept], *d = *d, r.Queue[kept]
			kept++
		case d.shared != nil:
			d.shared.Release()
			d.shared = nil
			d.Values = nil
		}
	}
	r.Queue = r.Queue[:kept]
}

// Ages returns how old each trial's values are, or nil if all are fresh.
func (r *Receiver) Ages(round int32) []int32 {
	if r.Fresh(round) {
		return nil
	}
	r.ages = r.ages[:0]
	for _, sentIn := range r.SentIn {
		r.ages = append(r.ages, round-sentIn)
	}
	return r.ages
}
