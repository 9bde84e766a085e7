package node

import (
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/internal/link"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// An asynchronous agent lives in ticks, each of which is one round to its host. In Send its
// clock may fire, and the frame holds all messages since the last. In Combine those that
// are addressed to it join its queue, and it receives the ones that have arrived by the tick's end.

const (
	fireStream    = "strategy.fire"
	receiveStream = "strategy.receive"
	// receiveDraw keeps the gradients that are taken in Receive apart from those of Fire.
	receiveDraw = 1 << 20
	// minBacklog messages can wait for a link, and one more for each neighbour. Others are dropped, and counted.
	minBacklog = 16
	// maxMessages bounds those that an agent sends in a tick, and those on their way to it, for each neighbour.
	maxMessages = 4096
)

// A message on the wire is these floats, and then its values.
const (
	messageSent   = iota // when the uplink began on it, or +Inf if that had no room
	messageUpload        // how long the uplink takes for it
	messageTag
	messageValues
)

// The times of an asynchronous agent, in seconds.
const (
	nextFiring   = iota // 0 until it is drawn
	firings             // a count
	clockDraws          // another
	messagesSent        // and another
	uplinkFree
	downlinkFree
	meanInterval // of the firings, as it was in the last tick
	ownTimes
)

// reactor runs a learn.Reactor, and is its learn.Outbox.
type reactor struct {
	learn.Reactor
	node    *Node
	poisson bool
	key     random.Key

	// This much is saved.
	times    []float64
	linkFree []float64 // by neighbour
	heard    []float64 // how many messages have come from each, which keys their random numbers
	lastSent learn.Mat
	outgoing []message // since the last frame
	queue    []message // on their way to this agent, by arrival

	senders []int // of the messages that it received in the latest tick
	step    *learn.Step
	frame   fault.Frame
	spare   [][]float64
}

type message struct {
	peer    int32
	arrival float64
	floats  []float64
}

func (n *Node) newReactor(clock learn.Clock) (*reactor, error) {
	learner, ok := n.learner.(learn.Reactor)
	if !ok {
		return nil, errors.New("the strategy is asynchronous, so its learner needs the methods Fire and Receive")
	}
	links := len(n.inbox.neighbours)
	r := &reactor{
		Reactor: learner, node: n, poisson: clock == learn.Poisson, key: random.NewKey(n.program.Seed, "clock"),
		times: make([]float64, ownTimes), linkFree: make([]float64, links), heard: make([]float64, links),
		lastSent: n.arena.Mat("last sent", num.Sum(n.widths)),
	}
	n.arena.keep("times", r.times)
	n.arena.keep("links free", r.linkFree)
	n.arena.keep("messages heard", r.heard)
	n.sent = r.lastSent
	return r, nil
}

// Peers implements learn.Outbox.
func (r *reactor) Peers() []int { return r.node.reachable }

// Send implements learn.Outbox.
func (r *reactor) Send(m learn.Message) error {
	n, t := r.node, r.node.timing
	if _, linked := slices.BinarySearch(n.receivers, m.Peer); !linked {
		return fmt.Errorf("the strategy sent a message to agent %d, which does not hear this one", m.Peer)
	}
	if len(m.Values.V) != len(r.lastSent.V) {
		return fmt.Errorf("the strategy sent %d numbers, where its widths and the trials make %d", len(m.Values.V), len(r.lastSent.V))
	}
	if len(r.outgoing) >= maxMessages*len(n.receivers) {
		return fmt.Errorf("the strategy sent more than %d messages for each neighbour in one tick", maxMessages)
	}
	r.lastSent.Copy(m.Values)
	r.times[messagesSent]++
	if n.disturbed {
		n.distort(r.step, r.lastSent, int(r.times[messagesSent]), true)
	}

	upload := plan.Transfer(r.bits(), t.device.Uplink)
	sent, _ := r.occupy(&r.times[uplinkFree], r.step.Seconds, upload)
	floats := append(r.newFloats(), sent, upload, m.Tag)
	r.outgoing = append(r.outgoing, message{peer: int32(m.Peer), floats: append(floats, r.lastSent.V...)})
	return nil
}

func (r *reactor) newFloats() []float64 {
	if len(r.spare) == 0 {
		return make([]float64, 0, messageValues+len(r.lastSent.V))
	}
	floats := r.spare[len(r.spare)-1]
	r.spare = r.spare[:len(r.spare)-1]
	return floats[:0]
}

// send fires the clock if it is due, and returns the tick's frame.
func (r *reactor) send(s *learn.Step, frame []byte) ([]byte, error) {
	n := r.node
	if err := r.fire(s); err != nil {
		return nil, err
	}
	if len(r.outgoing) == 0 {
		return n.seal(s, frame[:proto.HeaderSize]), nil
	}
	// Even an agent that has just gone down had these on their way.
	payload := link.NewAddressed(frame[:proto.HeaderSize])
	for _, m := range r.outgoing {
		payload.Begin(int(m.peer))
		payload.Frame = append(payload.Frame, kernel.Bytes(m.floats)...)
		payload.End()
		r.spare = append(r.spare, m.floats)
	}
	r.outgoing = r.outgoing[:0]
	n.frames[n.latest] = payload.Frame
	return n.seal(s, payload.Frame), nil
}

func (r *reactor) fire(s *learn.Step) error {
	n, next := r.node, &r.times[nextFiring]
	start := float64(s.Round-1) * n.timing.Period
	end := float64(s.Round) * n.timing.Period
	r.setSpeed(start)
	// Agents begin out of step, and so does one that has skipped ticks on the wall clock.
	if *next == 0 || *next < start {
		*next = start + r.interval(true)
	}
	// Its clock stands still while it is idle. A steady one that ran on might fire in just those ticks, or in none of them.
	if n.disturbed && n.faults.idle {
		*next = max(*next+n.timing.Period, end)
		return nil
	}
	s.Stream = fireStream
	for ; *next < end; *next += r.interval(false) {
		r.times[firings]++
		r.prepare(s, *next)
		if err := r.Fire(s, r); err != nil {
			return err
		}
		s.Draw++
	}
	return nil
}

// setSpeed follows a fault that changes the time of a gradient: what is left of the current one is done at the new speed.
// The speed is bounded, so that a fault cannot make a tick endless.
func (r *reactor) setSpeed(now float64) {
	const mostInATick = 64
	mean := max(r.node.updateSeconds(), r.node.timing.Period/mostInATick)
	if left := r.times[nextFiring] - now; left > 0 && mean != r.times[meanInterval] {
		r.times[nextFiring] = now + left*mean/r.times[meanInterval]
	}
	r.times[meanInterval] = mean
}

// interval returns the time to the next firing.
func (r *reactor) interval(first bool) float64 {
	mean := r.times[meanInterval]
	if !first && !r.poisson {
		return mean
	}
	r.times[clockDraws]++
	draws := r.key.At(r.node.index, 0, int(r.times[clockDraws])).Rand()
	if r.poisson {
		return float64(mean * draws.ExpFloat64())
	}
	return float64(mean * draws.Float64())
}

func (r *reactor) prepare(s *learn.Step, seconds float64) {
	s.Reset()
	s.Seconds = seconds
	s.Firings = int(r.times[firings])
	r.step = s
}

// combine takes in the tick's frames, and hands over the messages that are due.
func (r *reactor) combine(s *learn.Step, payloads *payloadTable) error {
	n := r.node
	r.senders = r.senders[:0]
	for i, place := range payloads.places {
		if len(payloads.table[place]) == 0 {
			if n.program.Deadlines && payloads.table[place] == nil && !r.closed(i) {
				n.tally.Missed++
			}
			continue
		}
		enqueue := func(data []byte) error { return r.enqueue(s.Round, i, data) }
		if err := link.EachMessageTo(n.index, payloads.table[place], enqueue); err != nil {
			return fmt.Errorf("the frame of agent %d: %w", n.inbox.neighbours[i], err)
		}
	}
	if n.disturbed && n.faults.idle && !n.config.Down {
		return nil // a straggler reads them later
	}
	end := float64(s.Round) * n.timing.Period
	due := 0
	s.Stream, s.Draw = receiveStream, receiveDraw
	for ; due < len(r.queue) && r.queue[due].arrival <= end; due++ {
		if err := r.deliver(s, r.queue[due], end); err != nil {
			return err
		}
	}
	r.queue = slices.Delete(r.queue, 0, due)
	return nil
}

func (r *reactor) deliver(s *learn.Step, m message, seconds float64) (err error) {
	n := r.node
	if n.config.Down {
		r.dropForOutage()
	} else {
		n.tally.Delivered++
		r.senders = append(r.senders, int(m.peer))
		s.Draw++
		r.prepare(s, seconds)
		values := learn.Mat{Dim: r.lastSent.Dim, Lanes: s.Lanes, V: m.floats[messageValues:]}
		err = r.Receive(s, learn.Message{Peer: int(m.peer), Tag: m.floats[messageTag], Values: values}, r)
	}
	r.spare = append(r.spare, m.floats)
	return err
}

func (r *reactor) record(c *stateCodec) {
	for _, messages := range []*[]message{&r.outgoing, &r.queue} {
		each(c, messages, func(i int) {
			m := &(*messages)[i]
			c.integer(&m.peer)
			c.numbers(&m.arrival)
			c.floats(&m.floats)
		})
	}
}
