package journal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/observer"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// State is a run as far as its journal goes.
type State struct {
	Round  int
	Stats  *Stats
	States [][]byte      // each agent's, or nil for one that never ran
	Finals []proto.Final // likewise
	// The observer has seen every tap. It has left its state, or its estimate.
	ObserverState, Estimate []byte
	// Bytes is the length of the journal's whole segments, and Damaged says that more followed.
	Bytes   int64
	Damaged bool
}

// Options say what to replay.
type Options struct {
	Plan  *plan.Run
	Clock proto.Clock
	Kinds agent.Kinds
	// Final asks for the observer's estimate, and not for its state to go on from.
	Final bool
}

type replayer struct {
	Options
	State
	observer *observer.Machine // nil where there is none
	hosts    map[proto.Member]*replayedHost
	holders  []*replayedHost // of each agent
	// The payloads of this segment and of the one before.
	sent, sentBefore map[frame][]byte
}

type replayedHost struct {
	*agent.Replay
	round int
}

type frame struct {
	agent int
	plan.Exchange
}

// step is one exchange of one host.
type step struct {
	*proto.Entry
	batch *proto.Batch
}

// Replay runs the same state machines as the hosts and the observer did, with no clock and no bus.
func Replay(ctx context.Context, journal io.Reader, options Options) (*State, error) {
	agents := len(options.Plan.Agents)
	r := &replayer{
		Options: options, hosts: map[proto.Member]*replayedHost{}, holders: make([]*replayedHost, agents),
		State: State{Stats: NewStats(options.Plan, options.Clock), States: make([][]byte, agents), Finals: make([]proto.Final, agents)},
	}
	err := r.startObserver()
	if err == nil {
		err = r.playAll(ctx, bufio.NewReader(journal))
	}
	for _, h := range r.hosts {
		r.closeHost(h)
	}
	if err == nil && r.observer != nil {
		r.observer.Through(r.Round)
		err = r.observer.Answer(proto.SnapshotRequest{Round: r.Round, Save: !r.Final, Stop: r.Final})
	}
	if err != nil {
		return nil, fmt.Errorf("replaying the journal after round %d: %w", r.Round, err)
	}
	return &r.State, nil
}

func (r *replayer) startObserver() (err error) {
	if r.Plan.Observer == nil {
		return nil
	}
	r.observer, err = observer.NewMachine(&proto.Start{Observer: r.Plan.Observer}, func(report proto.Report) error {
		r.ObserverState = report.Snapshots[0].State
		r.Estimate = report.Estimate
		return nil
	})
	return err
}

func (r *replayer) playAll(ctx context.Context, journal io.Reader) error {
	for ctx.Err() == nil {
		record, err := proto.ReadRecord(journal)
		r.Damaged = errors.Is(err, proto.ErrDamaged)
		if r.Damaged || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		segment, err := proto.DecodeSegment(record)
		if err != nil {
			return err
		}
		if err := r.playSegment(segment); err != nil {
			return err
		}
		r.Bytes += int64(proto.RecordHeaderSize + len(record.Data))
	}
	return ctx.Err()
}

func (r *replayer) playSegment(segment proto.Segment) error {
	r.sentBefore = r.sent
	r.sent = map[frame][]byte{}
	var steps []step
	for _, b := range segment.Batches {
		if b.First < 0 || b.First >= b.End || b.End > len(r.holders) {
			return errors.New("it is of a plan with other agents")
		}
		r.Stats.Add(b)
		for i := range b.Entries {
			steps = append(steps, step{&b.Entries[i], b})
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Or(a.Round-b.Round, a.Step-b.Step) })
	for len(steps) > 0 {
		n := 1
		for n < len(steps) && steps[n].Exchange == steps[0].Exchange {
			n++
		}
		if err := r.playExchange(steps[:n]); err != nil {
			return err
		}
		steps = steps[n:]
	}
	for _, b := range segment.Batches {
		if h := r.hosts[b.Host]; b.Stopped && h != nil {
			h.Snapshots(proto.SnapshotRequest{Round: h.round, Stop: true}) // which ends the curve's last window
			r.Stats.AddSamples(b, h.Samples())
		}
	}
	r.Stats.Through(segment.Measured)
	if r.observer != nil {
		r.observer.Through(segment.Measured)
	}
	return nil
}

// playExchange has all hosts send before any combines.
func (r *replayer) playExchange(steps []step) error {
	at := steps[0].Exchange
	for _, s := range steps {
		if s.batch.Beginning != nil && s.Entry == &s.batch.Entries[0] {
			if err := r.begin(s.batch); err != nil {
				return err
			}
		}
		h := r.hosts[s.batch.Host]
		if h == nil {
			return fmt.Errorf("it lacks the beginning of %v", s.batch.Host)
		}
		if err := h.Send(s.Entry, func(agent int, payload []byte) { r.sent[frame{agent, at}] = payload }); err != nil {
			return err
		}
	}
	sentBy := func(agent int) []byte {
		if payload, known := r.sent[frame{agent, at}]; known {
			return payload
		}
		return r.sentBefore[frame{agent, at}]
	}
	for _, s := range steps {
		h := r.hosts[s.batch.Host]
		if err := h.Combine(s.Entry, sentBy); err != nil {
			return err
		}
		h.round = at.Round
		r.Stats.AddSamples(s.batch, h.Samples())
	}
	r.Round = max(r.Round, at.Round)
	return nil
}

// begin starts a host's new incarnation.
func (r *replayer) begin(b *proto.Batch) error {
	if old := r.hosts[b.Host]; old != nil {
		r.closeHost(old)
		delete(r.hosts, b.Host)
	}
	start := &proto.Start{
		Round: b.Entries[0].Round - 1, Placement: proto.Placement{Agents: len(r.holders)}, States: b.Beginning.States,
		Program: r.Plan.Program, Agents: r.Plan.Agents[b.First:b.End], Names: r.Plan.Names[b.First:b.End],
	}
	start.Program.Faults = b.Beginning.Faults
	var taps func([]float64) error
	if o := r.Plan.Observer; o != nil {
		start.TapFrom = o.FromRound
		start.TapState = o.Taps == plan.TapsState
		taps = r.observer.Receive
	}
	replay, err := agent.NewReplay(agent.MachineConfig{Start: start, Slot: b.Host, Kinds: r.Kinds}, taps)
	if err != nil {
		return err
	}
	r.hosts[b.Host] = &replayedHost{Replay: replay}
	for k := b.First; k < b.End; k++ {
		r.holders[k] = r.hosts[b.Host]
	}
	return nil
}

// closeHost keeps how a host's agents stand, unless another has taken them over.
func (r *replayer) closeHost(h *replayedHost) {
	defer h.Close() //nolint:errcheck // its work is done
	for _, snapshot := range h.Snapshots(proto.SnapshotRequest{Round: h.round, Save: true}) {
		if r.holders[snapshot.Agent] == h {
			r.States[snapshot.Agent] = snapshot.State
			r.Finals[snapshot.Agent] = *snapshot.Final
		}
	}
}
