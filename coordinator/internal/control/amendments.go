package control

import (
	"slices"
	"sort"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// slowSettling is when the log says that the schedule keeps the agents waiting.
const slowSettling = 500 * time.Millisecond

// amendmentLog is what a new process needs besides its state: the change in force for
// each agent at the checkpoint, and the amendments since.
type amendmentLog struct {
	inForce    map[int]plan.Change
	amendments []plan.Amendment
	changes    int              // in those
	events     []schedule.Event // that agents have not reached yet

	settled    int
	askedAt    time.Time // zero unless the schedule owes an answer
	slowLogged bool
}

// settle asks what happens up to round, unless that is known or asked for.
func (m *Machine) settle(round int) {
	if m.slowToSettle() && !m.slowLogged {
		m.slowLogged = true
		m.Log.Info("repairing the weights", zap.Int("round", m.settled+1))
	}
	if round > m.settled && m.askedAt.IsZero() {
		m.askedAt = m.now
		m.effects.Settle(round)
	}
}

func (m *Machine) slowToSettle() bool {
	return !m.askedAt.IsZero() && m.now.Sub(m.askedAt) > slowSettling
}

// Settled takes the schedule's answer, which may stop short of what was asked for.
func (m *Machine) Settled(batch schedule.Batch) {
	m.askedAt = time.Time{}
	m.slowLogged = false
	m.settled = batch.Through
	m.events = append(m.events, batch.Events...)
	m.amendments = append(m.amendments, batch.Amendments...)
	for _, amendment := range batch.Amendments {
		m.changes += len(amendment.Changes)
	}
	if m.settled <= m.From.Round {
		m.compact(m.settled)
		m.emitReached(m.settled)
	}
}

// CaughtUp reports whether the schedule has reached the round that the run goes on from.
func (m *Machine) CaughtUp() bool { return m.settled >= m.From.Round }

// maxChanges bounds those that are kept for a rollback. A checkpoint frees them.
func (m *Machine) maxChanges() int { return max(50_000, 4*minLead*len(m.Plan.Agents)) }

// amendmentsIn returns those of the rounds after from, up to and including to.
func (h *amendmentLog) amendmentsIn(from, to int) []plan.Amendment {
	after := func(round int) int {
		return sort.Search(len(h.amendments), func(i int) bool { return h.amendments[i].Round > round })
	}
	return h.amendments[after(from):after(to)]
}

// compact turns the amendments up to round into the changes in force.
func (h *amendmentLog) compact(round int) {
	past := h.amendmentsIn(0, round)
	if len(past) == 0 {
		return
	}
	for _, amendment := range past {
		h.changes -= len(amendment.Changes)
		for _, change := range amendment.Changes {
			h.inForce[change.Agent] = change
		}
	}
	h.amendments = slices.Clone(h.amendments[len(past):])
}

// inForceOn returns the changes in force for a host's agents.
func (m *Machine) inForceOn(host proto.Member) (changes []plan.Change) {
	first, end := m.placement.Range(host)
	for agent := first; agent < end; agent++ {
		if change, ok := m.inForce[agent]; ok {
			changes = append(changes, change)
		}
	}
	return changes
}

// route gives each host the changes to its own agents, from the horizon to a later one.
func (m *Machine) route(horizon int) map[proto.Member][]plan.Amendment {
	byHost := map[proto.Member][]plan.Amendment{}
	for _, amendment := range m.amendmentsIn(m.horizon, horizon) {
		for _, change := range amendment.Changes {
			host := m.placement.Host(change.Agent)
			mine := byHost[host]
			if len(mine) == 0 || mine[len(mine)-1].Round != amendment.Round {
				mine = append(mine, plan.Amendment{Round: amendment.Round})
			}
			latest := &mine[len(mine)-1]
			latest.Changes = append(latest.Changes, change)
			byHost[host] = mine
		}
	}
	return byHost
}
