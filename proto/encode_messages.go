package proto

import (
	"time"

	protobuf "google.golang.org/protobuf/proto"

	"github.com/psimesh/psimesh/proto/internal/schema"
	"github.com/psimesh/psimesh/proto/plan"
)

// EncodeOrder returns an order as it is sent.
func EncodeOrder(o Order) []byte {
	m := &schema.Order{}
	if o.Start != nil {
		m.Start = encodeStart(o.Start)
	}
	if o.Advance != nil {
		m.Advance = encodeAdvance(o.Advance)
	}
	if t := o.Trace; t != nil {
		m.Trace = &schema.Trace{Agent: int64(t.Agent), On: t.On, Neighbours: each(t.Neighbours, bytesOf)}
	}
	return marshal(m)
}

// DecodeOrder reads what EncodeOrder wrote.
func DecodeOrder(data []byte) (o Order, err error) {
	var m schema.Order
	if err := protobuf.Unmarshal(data, &m); err != nil {
		return o, err
	}
	if m.Start != nil {
		o.Start, err = decodeStart(m.Start)
	}
	if m.Advance != nil {
		o.Advance = decodeAdvance(m.Advance)
	}
	if t := m.Trace; t != nil {
		o.Trace = &Trace{Agent: int(t.Agent), On: t.On, Neighbours: each(t.Neighbours, stringOf)}
	}
	return o, err
}

func encodeStart(s *Start) *schema.Start {
	m := &schema.Start{
		Epoch: s.Epoch, Round: int64(s.Round), AllAgents: int64(s.Placement.Agents), Hosts: int64(s.Placement.Hosts), States: s.States,
		Program: encodeProgram(s.Program), Agents: each(s.Agents, encodeAgent), Names: each(s.Names, bytesOf), Changes: each(s.Changes, encodeChange),
		TapFrom: int64(s.TapFrom), TapState: s.TapState, ObserverJson: encodeObserver(s.Observer),
	}
	if c := s.Clock; c != nil {
		m.Clock = &schema.Clock{
			PeriodNs: int64(c.Period), DeadlineNs: int64(c.Deadline), SavePeriodNs: int64(c.SavePeriod), Last: int64(c.Last), Incarnation: uint32(c.Incarnation),
		}
	}
	return m
}

func decodeStart(m *schema.Start) (s *Start, err error) {
	s = &Start{
		Epoch: m.Epoch, Round: int(m.Round), Placement: Placement{Agents: int(m.AllAgents), Hosts: int(m.Hosts)}, States: m.States,
		Program: decodeProgram(m.Program), Agents: each(m.Agents, decodeAgent), Names: each(m.Names, stringOf), Changes: each(m.Changes, decodeChange),
		TapFrom: int(m.TapFrom), TapState: m.TapState,
	}
	if c := m.Clock; c != nil {
		s.Clock = &Clock{
			Period: time.Duration(c.PeriodNs), Deadline: time.Duration(c.DeadlineNs), SavePeriod: time.Duration(c.SavePeriodNs),
			Last: int(c.Last), Incarnation: uint16(c.Incarnation),
		}
	}
	s.Observer, err = decodeObserver(m.ObserverJson)
	return s, err
}

func encodeAdvance(a *Advance) *schema.Advance {
	m := &schema.Advance{
		Horizon: int64(a.Horizon), ObserverAway: a.ObserverAway,
		Amendments: each(a.Amendments, func(a plan.Amendment) *schema.Amendment {
			return &schema.Amendment{Round: int64(a.Round), Changes: each(a.Changes, encodeChange)}
		}),
		Watches: each(a.Watches, func(w Watch) *schema.Watch {
			return &schema.Watch{Id: w.ID, Agents: int64s(w.Agents), From: int64(w.From), To: int64(w.To), State: w.State}
		}),
	}
	if a.Snapshot != nil {
		m.Snapshot = encodeRequest(*a.Snapshot)
	}
	return m
}

func decodeAdvance(m *schema.Advance) *Advance {
	a := &Advance{
		Horizon: int(m.Horizon), ObserverAway: m.ObserverAway,
		Amendments: each(m.Amendments, func(a *schema.Amendment) plan.Amendment {
			return plan.Amendment{Round: int(a.Round), Changes: each(a.Changes, decodeChange)}
		}),
		Watches: each(m.Watches, func(w *schema.Watch) Watch {
			return Watch{ID: w.Id, Agents: ints(w.Agents), From: int(w.From), To: int(w.To), State: w.State}
		}),
	}
	if m.Snapshot != nil {
		a.Snapshot = new(decodeRequest(m.Snapshot))
	}
	return a
}

func encodeRequest(r SnapshotRequest) *schema.SnapshotRequest {
	return &schema.SnapshotRequest{Round: int64(r.Round), Save: r.Save, Stop: r.Stop}
}

func decodeRequest(m *schema.SnapshotRequest) SnapshotRequest {
	return SnapshotRequest{Round: int(m.GetRound()), Save: m.GetSave(), Stop: m.GetStop()}
}

// EncodeReport returns a report as it is sent.
func EncodeReport(r Report) []byte {
	m := &schema.Report{
		Epoch: r.Epoch, Round: int64(r.Round), Samples: r.Samples, Snapshots: each(r.Snapshots, encodeSnapshot),
		Estimate: r.Estimate, Recorded: r.Recorded, Resent: r.Resent, Overflowed: r.Overflowed, Failure: bytesOf(r.Failure), Logs: r.Logs,
	}
	if r.Journal != nil {
		m.Journal = encodeJournal(r.Journal)
	}
	return marshal(m)
}

// DecodeReport reads what EncodeReport wrote.
func DecodeReport(data []byte) (Report, error) {
	var m schema.Report
	if err := protobuf.Unmarshal(data, &m); err != nil {
		return Report{}, err
	}
	r := Report{
		Epoch: m.Epoch, Round: int(m.Round), Samples: m.Samples, Snapshots: each(m.Snapshots, decodeSnapshot),
		Estimate: m.Estimate, Recorded: m.Recorded, Resent: m.Resent, Overflowed: m.Overflowed, Failure: stringOf(m.Failure), Logs: m.Logs,
	}
	if m.Journal != nil {
		r.Journal = new(decodeJournal(m.Journal))
	}
	return r, nil
}

func encodeSnapshot(s Snapshot) *schema.Snapshot {
	m := &schema.Snapshot{Agent: int64(s.Agent), Request: encodeRequest(s.Request), State: s.State}
	if s.Final != nil {
		m.Final = &schema.Final{Hash: s.Final.Hash, Estimate: s.Final.Estimate, Unshifted: s.Final.Unshifted, Tally: encodeTally(s.Final.Tally)}
	}
	return m
}

func decodeSnapshot(m *schema.Snapshot) Snapshot {
	s := Snapshot{Agent: int(m.Agent), Request: decodeRequest(m.Request), State: m.State}
	if m.Final != nil {
		s.Final = &Final{Hash: m.Final.Hash, Estimate: m.Final.Estimate, Unshifted: m.Final.Unshifted, Tally: decodeTally(m.Final.Tally)}
	}
	return s
}

func encodeTally(t plan.Tally) *schema.Tally {
	return &schema.Tally{
		Published: t.Published, PayloadBytes: t.PayloadBytes, LinkBytes: t.LinkBytes, Delivered: t.Delivered, Dropped: t.Dropped,
		Steady: &schema.Steady{
			Rounds: t.Steady.Rounds, FromOptimum: t.Steady.FromOptimum, TargetRounds: t.Steady.TargetRounds, FromTarget: t.Steady.FromTarget, Excess: t.Steady.Excess,
		},
		Overtaken: t.Overtaken, Missed: t.Missed, Late: t.Late, Replaced: t.Replaced, Stale: t.Stale, AgeSum: t.AgeSum, MaxAge: t.MaxAge, Damped: t.Damped,
		Faults: each(t.Faults, func(f plan.FaultTally) *schema.FaultTally {
			return &schema.FaultTally{Seen: f.Seen, Dropped: f.Dropped, Delayed: f.Delayed, DelaySum: f.DelaySum, Altered: f.Altered, Stalled: f.Stalled}
		}),
	}
}

func decodeTally(m *schema.Tally) plan.Tally {
	if m == nil {
		return plan.Tally{}
	}
	return plan.Tally{
		Published: m.Published, PayloadBytes: m.PayloadBytes, LinkBytes: m.LinkBytes, Delivered: m.Delivered, Dropped: m.Dropped,
		Steady: plan.Steady{
			Rounds: m.Steady.GetRounds(), FromOptimum: m.Steady.GetFromOptimum(), TargetRounds: m.Steady.GetTargetRounds(), FromTarget: m.Steady.GetFromTarget(), Excess: m.Steady.GetExcess(),
		},
		Overtaken: m.Overtaken, Missed: m.Missed, Late: m.Late, Replaced: m.Replaced, Stale: m.Stale, AgeSum: m.AgeSum, MaxAge: m.MaxAge, Damped: m.Damped,
		Faults: each(m.Faults, func(f *schema.FaultTally) plan.FaultTally {
			return plan.FaultTally{Seen: f.Seen, Dropped: f.Dropped, Delayed: f.Delayed, DelaySum: f.DelaySum, Altered: f.Altered, Stalled: f.Stalled}
		}),
	}
}

// EncodeWants returns a request for frames as it is sent.
func EncodeWants(w Wants) []byte {
	return marshal(&schema.Wants{Epoch: w.Epoch, Frames: each(w.Frames, func(f Want) *schema.Want {
		return &schema.Want{Agent: int64(f.Agent), Round: int64(f.Round), Step: int64(f.Step), Lost: f.Lost, Offset: uint32(f.Offset), Attempt: uint32(f.Attempt)}
	})})
}

// DecodeWants reads what EncodeWants wrote.
func DecodeWants(data []byte) (Wants, error) {
	var m schema.Wants
	err := protobuf.Unmarshal(data, &m)
	return Wants{Epoch: m.Epoch, Frames: each(m.Frames, func(f *schema.Want) Want {
		return Want{Agent: int(f.Agent), Exchange: plan.Exchange{Round: int(f.Round), Step: int(f.Step)}, Lost: f.Lost, Offset: int(f.Offset), Attempt: uint16(f.Attempt)}
	})}, err
}
