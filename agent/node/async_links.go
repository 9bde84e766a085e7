package node

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
)

// enqueue takes a message from the i-th neighbour over the network, and through the link's faults.
func (r *reactor) enqueue(round, i int, data []byte) error {
	n, floats := r.node, kernel.Floats(data)
	if len(floats) != messageValues+len(r.lastSent.V) {
		return errors.New("its message has another size; asynchronous agents must all be of one")
	}
	if r.closed(i) {
		r.dropForOutage()
		return nil
	}
	r.heard[i]++
	arrival := r.arrival(i, floats[messageSent], floats[messageUpload])
	if math.IsInf(arrival, 1) || len(r.queue) >= maxMessages*len(n.inbox.neighbours) {
		n.tally.Late++
		return nil
	}
	n.tally.LinkBytes += float64(8 * len(r.lastSent.V))
	r.pass(round, i, floats[messageValues:])
	if r.frame.Losses > 0 {
		n.tally.Dropped++
		return nil
	}
	m := message{peer: int32(n.inbox.neighbours[i]), arrival: arrival + float64(float64(r.frame.Delay[0])*n.timing.Period)}
	m.floats = append(append(r.newFloats(), floats[:messageValues]...), r.frame.Values.V...)
	place, _ := slices.BinarySearchFunc(r.queue, m.arrival, func(earlier message, arrival float64) int {
		return cmp.Or(cmp.Compare(earlier.arrival, arrival), -1)
	})
	r.queue = slices.Insert(r.queue, place, m)
	return nil
}

func (r *reactor) closed(i int) bool {
	n := r.node
	return n.config.Down || n.disturbed && n.faults.links[i].unheard
}

// dropForOutage counts a message that found the agent down or its link cut. Where
// several faults cut the agent's links, it cannot tell which one did, and names none.
func (r *reactor) dropForOutage() {
	n := r.node
	n.tally.Dropped++
	for _, absence := range n.config.Absences {
		if absence.Down || len(n.config.Absences) == 1 {
			n.tally.Faults[absence.Fault].Dropped++
		}
	}
}

// arrival returns when a message has come whole, or +Inf if there was no room for it. Its
// bits flow through the uplink, the link and the downlink at once, each of which takes one message at a time.
func (r *reactor) arrival(i int, sent, upload float64) float64 {
	n, t := r.node, r.node.timing
	var draw [1]float64
	if t.channels[i].Jitter > 0 {
		t.jitterKey.At(n.inbox.neighbours[i], n.index, int(r.heard[i])).Uniforms(draw[:])
	}
	travel := t.channels[i].Travel(draw[0])
	onLink, linkEnd := r.occupy(&r.linkFree[i], sent, plan.Transfer(r.bits(), t.channels[i].Bandwidth))
	download := plan.Transfer(r.bits(), t.device.Downlink)
	// The downlink is booked in the order of sending, so a distant sender must not hold it while its bits travel.
	_, downlinkEnd := r.occupy(&r.times[downlinkFree], onLink, download)
	return max(sent+upload, linkEnd, downlinkEnd) + travel
}

func (r *reactor) bits() float64 { return r.node.timing.bits(8*r.lastSent.Dim, 8*r.lastSent.Dim) }

// occupy takes a link for some seconds, as soon as it is free from a time on. Both results are +Inf if too much waits for it.
func (r *reactor) occupy(free *float64, from, seconds float64) (start, end float64) {
	if seconds == 0 || math.IsInf(from, 1) {
		return from, from
	}
	start = max(from, *free)
	if start-from > seconds*float64(minBacklog+len(r.node.inbox.neighbours)) {
		return math.Inf(1), math.Inf(1)
	}
	*free = start + seconds
	return start, *free
}

// pass leaves in r.frame what the link's faults make of a message. To them all its trials are one.
func (r *reactor) pass(round, i int, values []float64) {
	n, frame := r.node, &r.frame
	frame.Reset(learn.Mat{Dim: len(values), Lanes: 1, V: values})
	if !n.disturbed {
		return
	}
	frame.Round = round
	for _, active := range n.faults.links[i].passers {
		frame.Key = active.keys[0].At(n.inbox.neighbours[i], n.index, int(r.heard[i]))
		n.passThrough(active, frame, i)
	}
}
