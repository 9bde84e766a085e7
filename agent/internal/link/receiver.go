// Package link is what the network does to a frame: it passes frames through a
// link's faults, keeps those that are late, and holds the newest that arrived.
package link

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/num"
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
}

const never = math.MaxInt32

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
// Scratch has room for a number for each trial.
func (r *Receiver) Accept(frame *fault.Frame, round int32, scratch []int32) {
	switch {
	case frame.Late:
		r.enqueue(frame, round)
	case frame.Losses == 0:
		copy(r.Held, frame.Values.V)
		for trial := range r.SentIn {
			r.SentIn[trial] = round
		}
		r.freshIn = round
	default:
		arrived := 0
		for trial, delay := range frame.Delay {
			scratch[arrived] = int32(trial)
			arrived += num.Bit[int](delay == 0)
		}
		r.hold(frame.Values.V, scratch[:arrived], round)
	}
}

func (r *Receiver) enqueue(frame *fault.Frame, round int32) {
	r.Queue = slices.Grow(r.Queue, 1)[:len(r.Queue)+1]
	d := &r.Queue[len(r.Queue)-1]
	d.SentIn = round
	d.Values = append(d.Values[:0], frame.Values.V...)
	d.Due = append(d.Due[:0], frame.Delay...)
	next := int32(never)
	for trial, delay := range d.Due {
		due := round + delay
		if delay >= fault.Lost {
			due = never
		}
		d.Due[trial] = due
		next = min(next, due)
	}
	d.Next = next
}

// Deliver takes in what is due by round. It counts, over trials, the frames that
// arrived, and those of them that came no sooner than a newer one.
func (r *Receiver) Deliver(round int32, scratch []int32) (arrived, overtaken int) {
	newest := 0
	for i := len(r.Queue) - 1; i >= 0; i-- {
		d := &r.Queue[i]
		if d.Next > round {
			continue
		}
		// Without branches, since arrivals are random and cannot be predicted.
		taken, next := 0, int32(never)
		sentIn, trials := r.SentIn[:len(d.Due)], scratch[:len(d.Due)]
		for trial, due := range d.Due {
			arrives := num.Bit[int](due <= round)
			arrived += arrives
			trials[taken] = int32(trial)
			taken += arrives & num.Bit[int](sentIn[trial] < d.SentIn)
			due |= never & -int32(arrives)
			d.Due[trial] = due
			next = min(next, due)
		}
		r.hold(d.Values, trials[:taken], d.SentIn)
		d.Next = next
		newest += taken
	}
	r.dropDelivered()
	return arrived, arrived - newest
}

func (r *Receiver) dropDelivered() {
	kept := 0
	for i := range r.Queue {
		if r.Queue[i].Next != never {
			r.Queue[kept], r.Queue[i] = r.Queue[i], r.Queue[kept]
			kept++
		}
	}
	r.Queue = r.Queue[:kept]
}

// hold keeps some trials of a frame.
func (r *Receiver) hold(values []float64, trials []int32, sentIn int32) {
	CopyTrials(r.Held, values, trials, len(r.SentIn))
	for _, trial := range trials {
		r.SentIn[trial] = sentIn
	}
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

// CopyTrials copies the listed trials of each row, in rows of the given width.
func CopyTrials(to, from []float64, trials []int32, width int) {
	if len(trials) == width {
		copy(to, from)
		return
	}
	for ; len(to) > 0; to, from = to[width:], from[width:] {
		to, from := to[:width], from[:width]
		for _, trial := range trials {
			to[trial] = from[trial]
		}
	}
}
