package host

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/proto"
)

// Replay is a Machine that a journal drives, on the caller's goroutine. Call Send
// and then Combine for each entry. In between, other hosts can send theirs.
type Replay struct {
	m *Machine
	replayEffects
}

// replayEffects keeps what a host would have sent. It has no one to ask, and is never asked.
type replayEffects struct {
	Effects
	woken []*Actor
	sent  func(agent int, payload []byte)
	taps  func([]float64) error
}

// NewReplay builds the agents as start has them. Each batch of their taps goes to taps, which may keep it.
func NewReplay(config Config, taps func([]float64) error) (r *Replay, err error) {
	r = &Replay{replayEffects: replayEffects{taps: taps}}
	r.m, err = newMachine(config, &r.replayEffects)
	if err != nil {
		return nil, err
	}
	r.m.moveTogether()
	return r, nil
}

// Close releases what the task and the strategy hold.
func (r *Replay) Close() error { return r.m.Close() }

// Send opens an exchange, and calls sent with a copy of each agent's payload.
func (r *Replay) Send(entry *proto.Entry, sent func(agent int, payload []byte)) error {
	for _, change := range entry.Changes {
		if r.m.actor(change.Agent) == nil {
			return fmt.Errorf("it changes agent %d on another host", change.Agent)
		}
	}
	r.sent = sent
	r.m.open(entry.Exchange, entry.Changes)
	return r.takeTurns()
}

// Combine closes it. Of the frames that the entry does not hold, it asks sentBy.
func (r *Replay) Combine(entry *proto.Entry, sentBy func(agent int) []byte) (err error) {
	r.m.close(func(place int) []byte {
		agent := r.m.awaited[place].agent
		if _, absent := slices.BinarySearch(entry.Absent, agent); absent {
			return nil
		}
		i, held := slices.BinarySearchFunc(entry.Remote, agent, func(f proto.RemoteFrame, agent int) int { return f.Agent - agent })
		if held {
			return append([]byte{}, entry.Remote[i].Payload...) // not nil: silent is not the same as absent
		}
		payload := sentBy(agent)
		if payload == nil {
			err = fmt.Errorf("it lacks the frame of agent %d in round %d", agent, entry.Round)
		}
		return payload
	})
	if err != nil {
		return err
	}
	return r.takeTurns()
}

// Samples returns those made since it was last called. They are valid until the next entry.
func (r *Replay) Samples() []float64 {
	samples := r.m.report.Samples
	r.m.report.Samples = samples[:0]
	return samples
}

// Snapshots returns how each agent stands.
func (r *Replay) Snapshots(request proto.SnapshotRequest) []proto.Snapshot {
	r.m.snapshotAll(request)
	snapshots := r.m.report.Snapshots
	r.m.report.Snapshots = nil
	return snapshots
}

func (r *Replay) takeTurns() error {
	for r.m.dispatch(); len(r.woken) > 0; r.m.dispatch() {
		for _, a := range r.woken {
			a.TakeTurn()
			if err := r.m.Finish(a); err != nil {
				return err
			}
		}
		r.woken = r.woken[:0]
	}
	return nil
}

func (e *replayEffects) Wake(actors []*Actor) { e.woken = append(e.woken, actors...) }

func (e *replayEffects) Publish(header *proto.Header, frame []byte) error {
	e.sent(header.Agent, append([]byte{}, frame[proto.HeaderSize:]...))
	return nil
}

func (e *replayEffects) SendTaps(_ uint64, batch []float64) error { return e.taps(slices.Clone(batch)) }
