package simulation

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/observer"
	"github.com/psimesh/psimesh/proto"
)

// process is a host or the observer. It stands in for the I/O round their machines.
type process struct {
	liveness
	member  proto.Member
	heardAt time.Time // by the coordinator

	session         uint64
	orders, reports *stream
	served          *coordinator

	start    *proto.Start
	host     *agent.Machine
	observer *observer.Machine
	taps     *stream
}

func (w *world) startProcess(member proto.Member) {
	slot := int(member - proto.Observer)
	if slot < len(w.processes) && w.processes[slot] == nil {
		w.processes[slot] = &process{liveness: liveness{w: w}, member: member}
	}
}

func (w *world) process(member proto.Member) *process { return w.processes[member-proto.Observer] }

func (p *process) obey(message []byte) {
	order, err := proto.DecodeOrder(message)
	p.w.check(err)
	switch {
	case order.Start != nil:
		p.begin(order.Start)
	case p.host != nil:
		p.host.Obey(order)
	default:
		p.observer.Obey(order)
	}
	p.advance()
}

func (p *process) begin(start *proto.Start) {
	var err error
	p.start = start
	p.taps = nil
	if p.member != proto.Observer {
		p.host, err = agent.NewMachine(agent.MachineConfig{Start: start, Slot: p.member, Kinds: kinds, Log: zap.NewNop()}, p)
	} else if p.observer, err = observer.NewMachine(start, p.Report); err == nil {
		err = p.Report(proto.Report{})
	}
	p.w.check(err)
}

func (p *process) advance() {
	var due time.Time
	var err error
	switch {
	case p.w.err != nil:
	case p.host != nil:
		due, err = p.host.Advance(p.w.now)
	case p.observer != nil:
		due, err = p.observer.Advance(p.w.now)
	}
	p.w.check(err)
	p.wakeAt(due, p.advance)
}

func (p *process) Wake(actors []*agent.Actor) {
	host := p.host
	for _, a := range actors {
		p.w.after(p.w.upTo(p.w.maxDelay), func() {
			p.do(func() {
				if p.host == host {
					a.TakeTurn()
					p.w.check(host.Finish(a))
					p.advance()
				}
			})
		})
	}
}

func (p *process) Publish(header *proto.Header, frame []byte) error {
	return p.Republish(header, frame)
}

func (p *process) Republish(header *proto.Header, frame []byte) error {
	if frame == nil {
		p.broadcast(header.Notice())
		return nil
	}
	for part := range header.Split(frame[proto.HeaderSize:], p.w.maxMessage) {
		p.broadcast(slices.Clone(part))
	}
	return nil
}

func (p *process) broadcast(message []byte) {
	for _, to := range p.w.processes[1:] {
		if to == nil {
			continue
		}
		p.w.publish(&p.liveness, &to.liveness, func() {
			if to.host != nil {
				to.host.Receive(message)
				to.advance()
			}
		})
	}
}

func (p *process) Ask(host proto.Member, wants proto.Wants) error {
	message := proto.EncodeWants(wants)
	if int(host) >= len(p.w.processes)-1 {
		return nil // the run has gone on with fewer hosts
	}
	if to := p.w.process(host); to != nil {
		p.w.publish(&p.liveness, &to.liveness, func() {
			wants, err := proto.DecodeWants(message)
			p.w.check(err)
			if to.host != nil {
				p.w.check(to.host.Answer(wants))
			}
		})
	}
	return nil
}

func (p *process) SendTaps(_ uint64, batch []float64) error {
	to, epoch := p.w.process(proto.Observer), p.start.Epoch
	if to == nil {
		return nil
	}
	batch = slices.Clone(batch)
	deliver := func() {
		if to.observer != nil && to.start.Epoch == epoch {
			p.w.check(to.observer.Receive(batch))
			to.advance()
		}
	}
	if p.start.Clock != nil {
		p.w.publish(&p.liveness, &to.liveness, deliver)
		return nil
	}
	if p.taps == nil {
		p.taps = &stream{from: &p.liveness, to: &to.liveness}
	}
	p.taps.send(deliver)
	return nil
}

func (p *process) Report(report proto.Report) error {
	report.Epoch = p.start.Epoch
	message, c, session := proto.EncodeReport(report), p.served, p.session
	p.reports.send(func() { c.receive(p, session, message) })
	return nil
}

func (*process) SetWaiting([]proto.Wait) {}
