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
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Past is a run as far as its journal goes.
type Past struct {
	Round  int
	Ledger *Ledger
	States [][]byte      // each agent's, or nil for one that never ran
	Finals []proto.Final // likewise
	// Bytes is the length of the journal's whole segments, and Torn says that more followed.
	Bytes int64
	Torn  bool
}

// Tapper is told of the tapped agents' rounds, and of the round up to which no more will come.
type Tapper interface {
	Add(proto.Tap)
	Through(round int)
}

type replayer struct {
	Past
	run      *plan.Run
	kinds    agent.Kinds
	tapper   Tapper
	programs map[proto.Member]*node.Program
	machines []*node.Node
	last     map[proto.Member]int // each host's latest round
	// The payloads of this segment and of the one before.
	sent, sentBefore map[frame][]byte
	payloads         [][]byte // by agent: what the one being replayed heard
}

type frame struct{ agent, round int }

// step is one round of one host.
type step struct {
	*proto.Entry
	batch *Batch
}

// Replay runs the same state machines as the hosts did, with no clock and no
// bus. The tapper may be nil.
func Replay(ctx context.Context, journal io.Reader, run *plan.Run, clock proto.Clock, kinds agent.Kinds, tapper Tapper) (*Past, error) {
	r := &replayer{
		payloads: make([][]byte, len(run.Agents)),
		Past:     Past{Ledger: NewLedger(run, clock)}, run: run, kinds: kinds, tapper: tapper,
		programs: map[proto.Member]*node.Program{}, machines: make([]*node.Node, len(run.Agents)), last: map[proto.Member]int{},
	}
	defer func() {
		for _, program := range r.programs {
			_ = program.Close() // its work is done
		}
	}()
	for in := bufio.NewReader(journal); ; {
		s, size, err := readSegment(in)
		if r.Torn = errors.Is(err, errTorn); r.Torn || errors.Is(err, io.EOF) {
			return r.finish(), nil
		}
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = r.playSegment(s)
		}
		if err != nil {
			return nil, fmt.Errorf("replaying the journal after round %d: %w", r.Round, err)
		}
		r.Bytes += size
	}
}

func (r *replayer) finish() *Past {
	r.States, r.Finals = make([][]byte, len(r.machines)), make([]proto.Final, len(r.machines))
	for k, m := range r.machines {
		if m != nil {
			r.States[k], r.Finals[k] = m.Save(), proto.Final{Hash: m.Hash(), Estimate: m.Estimate().V, Tally: m.Tally()}
		}
	}
	if r.tapper != nil {
		r.tapper.Through(r.Round)
	}
	return &r.Past
}

func (r *replayer) playSegment(s *segment) error {
	r.sent, r.sentBefore = map[frame][]byte{}, r.sent
	var steps []step
	for _, b := range s.Batches {
		if b.End > len(r.machines) {
			return errors.New("it is of a plan with more agents")
		}
		r.Ledger.Add(b)
		for i := range b.Entries {
			steps = append(steps, step{&b.Entries[i], b})
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.Round - b.Round })
	for len(steps) > 0 {
		n := 1
		for n < len(steps) && steps[n].Round == steps[0].Round {
			n++
		}
		for _, phase := range []func(step) error{r.send, r.combine} {
			for _, step := range steps[:n] {
				if err := phase(step); err != nil {
					return err
				}
			}
		}
		r.Round, steps = max(r.Round, steps[0].Round), steps[n:]
	}
	for _, b := range s.Batches {
		if last := r.last[b.Host]; b.Stopped && !plan.EndsWindow(last) {
			r.sample(b, last)
		}
	}
	if r.Ledger.Through(s.Measured); r.tapper != nil {
		r.tapper.Through(s.Measured)
	}
	return nil
}

func (r *replayer) begin(b *Batch) error {
	if old := r.programs[b.Host]; old != nil {
		_ = old.Close() // its work is done
	}
	packed := r.run.Program
	packed.Faults = b.Beginning.Faults
	program, err := node.Unpack(packed, r.kinds)
	r.programs[b.Host] = program
	for k := b.First; k < b.End && err == nil; k++ {
		if r.machines[k], err = node.New(program, r.run.Agents[k]); err == nil && len(b.Beginning.States[k-b.First]) > 0 {
			err = r.machines[k].Restore(stateOf(b.Beginning.States[k-b.First]))
		}
	}
	return err
}

// stateOf gives a state of format 1 its version.
func stateOf(state []byte) []byte {
	if string(state[44:45]) == "w" {
		return append([]byte{1}, state...)
	}
	return state
}

func (r *replayer) send(s step) error {
	if s.batch.Beginning != nil && s.Entry == &s.batch.Entries[0] {
		if err := r.begin(s.batch); err != nil {
			return err
		}
	}
	for _, change := range s.Changes {
		r.machines[change.Agent].Amend(change)
	}
	for k := s.batch.First; k < s.batch.End; k++ {
		sent, err := r.machines[k].Send(plan.Exchange{Round: s.Round})
		if err != nil {
			return fmt.Errorf("agent %q: %w", r.run.Names[k], err)
		}
		r.sent[frame{k, s.Round}] = slices.Clone(sent[proto.HeaderSize:])
	}
	return nil
}

func (r *replayer) combine(s step) error {
	for k := s.batch.First; k < s.batch.End; k++ {
		neighbours := r.run.Agents[k].Neighbours
		for _, from := range neighbours {
			payload, known := r.payload(s.Entry, from)
			if !known {
				return fmt.Errorf("it lacks the frame of agent %q in round %d", r.run.Names[from], s.Round)
			}
			r.payloads[from] = payload
		}
		m := r.machines[k]
		if err := m.Combine(plan.Exchange{Round: s.Round}, node.Payloads{Table: r.payloads, Places: neighbours}); err != nil {
			return fmt.Errorf("agent %q: %w", r.run.Names[k], err)
		}
		if r.tapper != nil && r.run.Agents[k].Tapped {
			r.tapper.Add(proto.Tap{Agent: k, Round: s.Round, Psi: slices.Clone(m.Psi()), W: slices.Clone(m.Estimate().V)})
		}
	}
	if r.last[s.batch.Host] = s.Round; plan.EndsWindow(s.Round) {
		r.sample(s.batch, s.Round)
	}
	return nil
}

// payload returns what a host used of an agent's: nil if it had not come.
func (r *replayer) payload(e *proto.Entry, from int) (payload []byte, known bool) {
	if _, absent := slices.BinarySearch(e.Absent, from); absent {
		return nil, true
	}
	if i, ok := slices.BinarySearchFunc(e.Borrowed, from, func(b proto.Borrowed, agent int) int { return b.Agent - agent }); ok {
		if e.Borrowed[i].Payload == nil {
			return []byte{}, true // silent, which is not the same as absent
		}
		return e.Borrowed[i].Payload, true
	}
	if payload, known = r.sent[frame{from, e.Round}]; !known {
		payload, known = r.sentBefore[frame{from, e.Round}]
	}
	return payload, known
}

func (r *replayer) sample(b *Batch, round int) {
	var samples []float64
	for _, m := range r.machines[b.First:b.End] {
		samples = m.AppendSample(samples, round)
	}
	if round > b.Measured {
		r.Ledger.Curve.Add(samples)
	}
}
