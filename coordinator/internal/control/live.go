package control

import (
	"errors"
	"fmt"

	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

// ErrOver answers a request to a run that has ended, or is about to.
var ErrOver = errors.New("the run is over")

// Snapshot is a run at one moment. Nothing in it changes later.
type Snapshot struct {
	Round           int // every agent has combined it
	Rounds          int // 0: until stopped
	RoundsPerSecond float64
	Paused          bool
	// Activity says what the coordinator is busy with, if agents may have to wait for that.
	Activity    string
	Recoveries  int
	Placement   proto.Placement
	Members     []membership.State
	Reached     []int      // by each of the members; nil between epochs
	Foremost    int        // the most of those
	Spares      int        // hosts that wait for a slot
	Diagnosis   *Diagnosis // nil while nothing holds the run up
	RoundTimes  RoundTimes
	Curve       curve.Curve
	AgentErrors []float64       // each agent's MSD at the curve's last point
	Timing      *journal.Timing // nil in lockstep
	Estimate    []byte          // the observer's latest, for estimate.DecodeResult
}

// Snapshot returns the run as it was at the last Advance.
func (m *Machine) Snapshot() *Snapshot {
	s := &Snapshot{
		Round: m.round, Rounds: m.Rounds, Paused: m.paused, Recoveries: m.outcome.Recoveries, Placement: m.placement, Members: m.members,
		Curve: m.outcome.Curve, AgentErrors: m.outcome.AgentErrors, Estimate: m.outcome.Estimate, Timing: m.timing(),
		Activity: m.activity(), Diagnosis: m.diagnosis, RoundTimes: m.times,
	}
	if m.epoch != nil {
		s.RoundsPerSecond = m.currentRate(m.now)
		s.AgentErrors = m.curve.AgentErrors()
		for _, member := range m.members {
			s.Reached = append(s.Reached, max(m.epoch.reachedBy(member.Member), m.From.Round))
			s.Foremost = max(s.Foremost, s.Reached[len(s.Reached)-1])
		}
	}
	// The measured rate would take a while longer to show it.
	if d := m.diagnosis; d != nil && !m.isRealtime() && (d.Cause == BrokerAway || d.Cause == SilentHost) {
		s.RoundsPerSecond = 0
	}
	return s
}

// timing is nil in lockstep.
func (m *Machine) timing() *journal.Timing {
	if m.isRealtime() && m.epoch != nil {
		return new(m.Journal.Stats.Timing())
	}
	return m.outcome.Timing
}

func (m *Machine) activity() string {
	switch {
	case !m.CaughtUp():
		return fmt.Sprintf("working out the faults up to round %d, to go on from there", m.From.Round)
	case m.slowToSettle():
		return fmt.Sprintf("repairing the weights for the rounds after %d", m.settled)
	}
	return ""
}

// Ending reports whether the run's last rounds are settled, so that no fault can be added or ended.
func (m *Machine) Ending() bool { return m.done || m.stopping || m.last > 0 && m.settled >= m.last }

// Pause holds the horizon where it is, or lets it move again.
func (m *Machine) Pause(paused bool) error {
	switch {
	case m.isRealtime():
		return errors.New("a run on the wall clock cannot be paused")
	case paused && !m.paused:
		m.emitf("pause", "paused at round %d", max(m.goal, m.From.Round))
	case m.paused && !paused:
		m.emitf("continue", "continuing")
	}
	m.paused = paused
	return nil
}

// Trace turns an agent's log line for each exchange on or off.
func (m *Machine) Trace(agent int, on bool) {
	if on {
		m.traced[agent] = true
	} else {
		delete(m.traced, agent)
	}
	for _, member := range m.members {
		if m.epoch != nil && member.Member == m.placement.Host(agent) {
			m.effects.Send(member, m.traceOrder(agent, on))
		}
	}
}

func (m *Machine) traceOrder(agent int, on bool) proto.Order {
	trace := &proto.Trace{Agent: agent, On: on}
	for _, neighbour := range m.Plan.Agents[agent].Neighbours {
		trace.Neighbours = append(trace.Neighbours, m.Plan.Names[neighbour])
	}
	return proto.Order{Trace: trace}
}

// Watch grants an outside observer the taps of as many rounds as asked for. They
// begin at From if the horizon has not passed it, and else as soon as they can.
// A rollback cancels the grant, and repeats rounds.
func (m *Machine) Watch(w proto.Watch) (proto.Watch, error) {
	const maxPendingWatches = 64
	if m.epoch == nil || len(m.watches) >= maxPendingWatches {
		return w, errors.New("the run is not advancing; try again")
	}
	if m.stopping {
		return w, ErrOver
	}
	late := max(m.horizon+1-w.From, 0)
	w.From += late
	w.To += late
	m.watches = append(m.watches, w)
	return w, nil
}
