package node

import (
	"strconv"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/internal/codec"
	"github.com/psimesh/psimesh/agent/internal/link"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto"
)

// beginExchange applies the faults that act before the agent adapts.
func (n *Node) beginExchange(s *learn.Step) {
	f := n.faults
	f.distorted = false
	n.countAbsences(s.Exchange)
	if s.Exchange > 0 {
		return
	}
	f.idle = n.config.Down || s.Round%n.roundsPerUpdate() != 0
	for _, active := range f.own {
		switch kind := active.Fault.(type) {
		case fault.Drifter:
			n.catchUpWithDrift(s, active, kind)
		case fault.Staller:
			if !f.idle && kind.Stalls(active.keys[0].At(n.index, n.index, 0), s.Round) {
				f.idle = true
				n.tally.Faults[active.index].Stalled++
			}
		}
	}
}

// countAbsences counts what outages take from the agent, so that the summary
// has what happened and not what was planned.
func (n *Node) countAbsences(step int) {
	for _, absence := range n.config.Absences {
		n.tally.Faults = extended(n.tally.Faults, absence.Fault+1)
		tally := &n.tally.Faults[absence.Fault]
		if n.reactor == nil { // which counts its messages one by one
			tally.Dropped += float64(absence.Links)
		}
		if absence.Down && step == 0 {
			tally.Stalled++
		}
	}
}

// distortBroadcast turns what the learner wrote into what is sent. The agent
// itself goes on to combine the truth.
func (n *Node) distortBroadcast(s *learn.Step) {
	f := n.faults
	if len(f.distorters) == 0 {
		return
	}
	f.truth = learn.Mat{Dim: n.sent.Dim, Lanes: n.sent.Lanes, V: append(f.truth.V[:0], n.sent.V...)}
	f.distorted = n.distort(s, n.sent, s.Round, true)
	if f.distorted {
		split(n.own, &f.truth, n.widths)
	}
}

// distort reports whether any fault changed v. The draw keys their random numbers.
func (n *Node) distort(s *learn.Step, v learn.Mat, draw int, count bool) (changed bool) {
	for _, active := range n.faults.distorters {
		if !active.Fault.(fault.Distorter).Distort(s, active.keys[s.Exchange].At(n.index, n.index, draw), v) {
			continue
		}
		changed = true
		if count {
			n.tally.Faults[active.index].Altered++
		}
	}
	return changed
}

// addresser sends each receiver a message of its own, all in one frame.
type addresser struct {
	learn.Addresser
	encoders []codec.Encoder // by step and receiver; nil without compression

	own, message, first learn.Mat
	slots               []learn.Mat // of message
	messages            int         // in the latest frame
}

func (n *Node) newAddresser(learner learn.Addresser) *addresser {
	p, dim := n.program, num.Sum(n.widths)
	a := &addresser{
		Addresser: learner, slots: make([]learn.Mat, len(n.widths)),
		own: learn.NewMat(dim, p.Trials), message: learn.NewMat(dim, p.Trials), first: learn.NewMat(dim, p.Trials),
	}
	split(a.slots, &a.message, n.widths)
	if p.codec == nil {
		return a
	}
	for step := range p.Exchanges {
		for _, to := range n.receivers {
			a.encoders = append(a.encoders, p.codec.Encoder(n.widths, n.arena.within(inStep("encoder "+strconv.Itoa(to), step))))
		}
	}
	return a
}

func (n *Node) sendAddressed(s *learn.Step) ([]byte, error) {
	a := n.addresser
	if err := n.write(s, &a.own); err != nil {
		return nil, err
	}
	n.sent = learn.Mat{}
	a.messages = 0
	payload := link.NewAddressed(n.frames[n.latest][:proto.HeaderSize])
	s.Stream = sendToStream
	for i, to := range n.receivers {
		s.Reset()
		s.Draw = to
		a.message.Copy(a.own)
		send, err := a.SendTo(s, to, a.slots)
		if err != nil {
			return nil, err
		}
		if !send {
			continue
		}
		isFirst := n.sent.V == nil
		n.distort(s, a.message, s.Round, isFirst)
		payload.Begin(to)
		if a.encoders == nil {
			payload.Frame = append(payload.Frame, kernel.Bytes(a.message.V)...)
		} else {
			payload.Frame = a.encoders[s.Exchange*len(n.receivers)+i].Encode(s, a.message, payload.Frame)
		}
		payload.End()
		a.messages++
		if isFirst {
			a.first.Copy(a.message)
			n.sent = a.first
		}
	}
	n.frames[n.latest] = payload.Frame
	return n.seal(s, payload.Frame), nil
}
