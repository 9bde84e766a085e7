package control

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

const (
	// silenceThreshold is a silence that is worth telling of.
	silenceThreshold = 2 * proto.TakeoverBeats * proto.HeartbeatPeriod
	startTimeout     = time.Minute
	// stopTimeout is how long an interrupted run waits for the next report.
	stopTimeout = 5 * time.Second
)

// watchdog tracks absent members, so that each absence is logged once.
type watchdog struct {
	silent      map[proto.Member]bool
	logAbsentAt time.Time
	// membersChanged says that the epoch has yet to look at them again.
	membersChanged bool
}

// Members takes the state of every slot.
func (m *Machine) Members(all []membership.State) {
	m.members = slices.DeleteFunc(slices.Clone(all), func(s membership.State) bool {
		if s.Member == proto.Observer {
			return m.Plan.Observer == nil
		}
		first, end := m.placement.Range(s.Member)
		return first == end
	})
	m.membersChanged = true
}

func (m *Machine) allJoined() bool {
	return !slices.ContainsFunc(m.members, func(s membership.State) bool { return !s.Joined })
}

// describe names a member as a person would look for it.
func (m *Machine) describe(member proto.Member) string {
	if member == proto.Observer {
		return member.String()
	}
	first, end := m.placement.Range(member)
	if end == first+1 {
		return fmt.Sprintf("%v (agent %q)", member, m.Plan.Names[first])
	}
	return fmt.Sprintf("%v (agents %q to %q)", member, m.Plan.Names[first], m.Plan.Names[end-1])
}

// checkMemory judges each host by its own share and its own limit.
func (m *Machine) checkMemory() error {
	for _, s := range m.members {
		if s.Member == proto.Observer || s.Hello.MemoryBytes == 0 {
			continue
		}
		if need := m.Memory(m.placement.Range(s.Member)); need > s.Hello.MemoryBytes {
			return fmt.Errorf("%s needs about %.1f GiB of memory, and %s may use %.1f; use more hosts or fewer trials",
				m.describe(s.Member), float64(need)/(1<<30), s.Hello.Process, float64(s.Hello.MemoryBytes)/(1<<30))
		}
	}
	return nil
}

// checkSilence notes members that have fallen silent or come back, and fails
// once one has been away for too long. A member that people start by hand may
// take as long as it likes to come for the first time.
func (m *Machine) checkSilence() error {
	for _, s := range m.members {
		switch {
		case s.Failure != nil:
			return fmt.Errorf("%s %w", m.describe(s.Member), s.Failure)
		case !s.EverTaken && s.Expected && s.Silence > max(m.Patience, startTimeout):
			return fmt.Errorf("%s was started, but has not reached the coordinator in %v", m.describe(s.Member), s.Silence)
		case !s.EverTaken:
			continue
		case s.Silence > m.Patience:
			return m.absenceError(s.Member)
		}
		silent := s.Silence > silenceThreshold
		switch {
		case silent && !m.silent[s.Member]:
			m.emitf("silent", "%s is silent; waiting up to %v for it", m.describe(s.Member), m.Patience)
		case !silent && m.silent[s.Member]:
			m.emitf("answering", "%s answers again", m.describe(s.Member))
		}
		m.silent[s.Member] = silent
	}
	return nil
}

func (m *Machine) absenceError(member proto.Member) error {
	advice := "start it again and resume the run"
	if len(m.members) > 1 && !slices.ContainsFunc(m.members, func(other membership.State) bool { return other.Silence <= m.Patience/2 }) {
		advice = "so have all others, so look to their network, and then resume the run"
	}
	return fmt.Errorf("%s has been away for more than %v; %s", m.describe(member), m.Patience, advice)
}

// logAbsent logs now and then who has yet to come.
func (m *Machine) logAbsent() {
	const first, later, namesShown = time.Second, 10 * time.Second, 8
	if m.logAbsentAt.IsZero() {
		m.logAbsentAt = m.now.Add(first)
	}
	if m.now.Before(m.logAbsentAt) {
		return
	}
	m.logAbsentAt = m.now.Add(later)
	var absent []string
	for _, s := range m.members {
		if !s.Joined {
			absent = append(absent, s.Member.String())
		}
	}
	if absent != nil {
		m.Log.Info("waiting for "+strings.Join(absent[:min(len(absent), namesShown)], ", "), zap.Int("absent", len(absent)))
	}
}
