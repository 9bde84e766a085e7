package control

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// The causes that can hold a run up.
const (
	BrokerAway      = "broker"
	AbsentMember    = "absent"
	SilentHost      = "silent-host"
	SilentObserver  = "silent-observer"
	LossyLink       = "lossy-link"
	SlowLink        = "slow-link"
	SlowHost        = "slow-host"
	SlowObserver    = "slow-observer"
	BusyCoordinator = "coordinator"
)

// Diagnosis is what holds a run up. Status, dashboard, logs and metrics all show this one.
type Diagnosis struct {
	Cause   string `json:"cause"`
	Member  string `json:"member,omitempty"`
	Message string `json:"message"`
}

const (
	// stallTime is how long a run of quick rounds may stand still before that needs a cause.
	stallTime = 3 * time.Second
	// A link is lossy if it lost something in lossyBeats heartbeats within historySpan. One burst, as at a reconnection, is not enough.
	lossyBeats = 3
	// A diagnosis is logged once it has stood this long, and so is its end.
	logAfter = time.Second
)

// diagnoser keeps the diagnosis from one heartbeat to the next.
type diagnoser struct {
	health    []memberHealth // of each of the members
	sampleAt  time.Time
	diagnosis *Diagnosis
	since     time.Time    // that its cause and member have been the same
	logged    []*Diagnosis // since nothing last held the run up
}

// Diagnose takes the state of the coordinator's own connection. Call it at least once a heartbeat, after Members.
func (m *Machine) Diagnose(now time.Time, link transport.Link) {
	m.now = now
	if !now.Before(m.sampleAt) {
		m.sampleAt = m.sampleAt.Add(proto.HeartbeatPeriod)
		if m.sampleAt.Before(now) {
			m.sampleAt = now.Add(proto.HeartbeatPeriod)
		}
		m.sampleHealth(link.Down != "")
	}
	d := m.findCause(link)
	if !sameCause(d, m.diagnosis) {
		m.since = now
	}
	m.diagnosis = d
	if now.Sub(m.since) >= logAfter {
		m.logDiagnosis()
	}
}

func sameCause(a, b *Diagnosis) bool {
	return a == b || a != nil && b != nil && a.Cause == b.Cause && a.Member == b.Member
}

// logDiagnosis tells each cause once, even if several take turns.
func (m *Machine) logDiagnosis() {
	d := m.diagnosis
	if d == nil && m.logged != nil {
		m.Log.Info("nothing holds the run up any more", zap.String("event", "trouble-over"))
		m.logged = nil
	}
	// logAbsent tells of absent members.
	if d == nil || d.Cause == AbsentMember || slices.ContainsFunc(m.logged, func(told *Diagnosis) bool { return sameCause(told, d) }) {
		return
	}
	m.logged = append(m.logged, d)
	level := zap.WarnLevel
	if slices.Contains([]string{SlowHost, SlowObserver, BusyCoordinator}, d.Cause) {
		level = zap.InfoLevel // heavy work is no fault
	}
	member := zap.Skip()
	if d.Member != "" {
		member = zap.String("member", d.Member)
	}
	m.Log.Log(level, d.Message, zap.String("event", "trouble"), zap.String("cause", d.Cause), member)
}
