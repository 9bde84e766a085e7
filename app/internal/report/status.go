package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/coordinator"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

// How a host or the observer can be.
const (
	Healthy = "healthy"
	Silent  = "silent"  // its heartbeats have stopped
	Absent  = "absent"  // no process has joined in its place
	Unknown = "unknown" // the broker is away, so no one can be heard
	Lossy   = "lossy"   // its link loses messages
	Slow    = "slow"    // it, or its link, holds the run up
)

// maxWaits bounds the waits that a status lists.
const maxWaits = 64

// Status is a run that is going on.
type Status struct {
	Status   string `json:"status"` // running, paused or waiting
	Scenario string `json:"scenario"`
	Folder   string `json:"folder"`
	// Activity says what the coordinator is busy with, if agents may have to wait for that.
	Activity string `json:"activity,omitempty"`
	// Diagnosis is nil while nothing holds the run up.
	Diagnosis *coordinator.Diagnosis `json:"diagnosis,omitempty"`
	Progress
	Spares     int               `json:"spare_hosts,omitempty"`
	Recoveries int               `json:"recoveries"`
	Members    []Member          `json:"members"`
	Faults     []schedule.Window `json:"faults"` // those that act in the next round
	Waits      []Wait            `json:"waiting"`
	Realtime   *result.Timing    `json:"realtime,omitempty"`
}

// Member is a host or the observer.
type Member struct {
	Name          string  `json:"name"`
	Health        string  `json:"health"`
	SilentSeconds float64 `json:"silent_seconds"`
	Process       string  `json:"process,omitempty"`
	Agents        int     `json:"agents,omitempty"`
	First         string  `json:"first_agent,omitempty"`
	Last          string  `json:"last_agent,omitempty"`

	// These are of its present process.
	RoundTripSeconds float64 `json:"round_trip_seconds"` // to the broker
	Reconnects       int64   `json:"reconnects"`
	SentBytes        int64   `json:"sent_bytes"`
	ReceivedBytes    int64   `json:"received_bytes"`
	FramesLost       int64   `json:"frames_lost"`   // on their way to it
	FramesResent     int64   `json:"frames_resent"` // by it
	HeartbeatsLost   int64   `json:"heartbeats_lost"`

	RoundsBehind int `json:"rounds_behind"` // the foremost host
	// These two are counted on the wall clock.
	MissedDeadlines int `json:"missed_deadlines,omitempty"`
	SkippedRounds   int `json:"skipped_rounds,omitempty"`
}

// Wait says that an agent lacks the frame of another, which is on Host.
type Wait struct {
	Agent string `json:"agent"`
	For   string `json:"for"`
	Host  string `json:"host"`
	Round int    `json:"round"`
}

// StatusOf reads a snapshot.
func StatusOf(p *planner.Plan, s *coordinator.Snapshot, folder string) *Status {
	status := &Status{
		Status: "running", Scenario: p.Scenario.Name(), Folder: folder, Activity: s.Activity, Progress: ProgressOf(s, p.Optimum != nil), Recoveries: s.Recoveries,
		Faults: p.Schedule.Acting(s.Round + 1),
		Waits:  []Wait{}, Realtime: s.Timing, Diagnosis: s.Diagnosis, Spares: s.Spares,
	}
	missing, hostMissing := false, false
	for i, m := range s.Members {
		member := memberOf(p, s, i)
		status.Members = append(status.Members, member)
		if slices.Contains([]string{Silent, Absent, Unknown}, member.Health) {
			missing = true
			hostMissing = hostMissing || m.Member != proto.Observer
			continue // what it last said may be long past
		}
		for _, w := range m.Hello.Waiting {
			if min(w.Agent, w.For) >= 0 && max(w.Agent, w.For) < len(p.Names) {
				status.Waits = append(status.Waits, Wait{p.Names[w.Agent], p.Names[w.For], s.Placement.Host(w.For).String(), w.Round})
			}
		}
	}
	// The earliest rounds are the cause, and the later ones its effects.
	slices.SortStableFunc(status.Waits, func(a, b Wait) int { return a.Round - b.Round })
	status.Waits = status.Waits[:min(len(status.Waits), maxWaits)]
	// On the wall clock no one waits for a member, nor at once for the observer in lockstep, so only the speed tells.
	switch {
	case s.Paused:
		status.Status = "paused"
	case hostMissing && s.Timing == nil, s.RoundsPerSecond == 0 && (missing || s.Diagnosis != nil || len(status.Waits) > 0):
		status.Status = "waiting"
	}
	return status
}

func memberOf(p *planner.Plan, s *coordinator.Snapshot, i int) Member {
	m := s.Members[i]
	traffic := m.Hello.Traffic
	member := Member{
		Name: m.Member.String(), Health: health(m, s.Diagnosis), SilentSeconds: m.Silence.Seconds(), Process: m.Hello.Process,
		RoundTripSeconds: traffic.RoundTrip.Seconds(), Reconnects: traffic.Reconnects, SentBytes: traffic.SentBytes, ReceivedBytes: traffic.ReceivedBytes,
		FramesLost: traffic.FramesLost, FramesResent: traffic.FramesResent, HeartbeatsLost: m.Gaps(),
	}
	if m.Member == proto.Observer {
		return member
	}
	first, end := s.Placement.Range(m.Member)
	member.Agents = end - first
	member.First = p.Names[first]
	member.Last = p.Names[end-1]
	if s.Reached != nil {
		member.RoundsBehind = s.Foremost - s.Reached[i]
	}
	if s.Timing != nil && int(m.Member) < len(s.Timing.Hosts) {
		member.MissedDeadlines = s.Timing.Hosts[m.Member].MissedDeadlines
		member.SkippedRounds = s.Timing.Hosts[m.Member].Skipped
	}
	return member
}

// blamed is the health of a member that a diagnosis names.
var blamed = map[string]string{coordinator.LossyLink: Lossy, coordinator.SlowLink: Slow, coordinator.SlowHost: Slow, coordinator.SlowObserver: Slow}

func health(m membership.State, d *coordinator.Diagnosis) string {
	switch {
	case d != nil && d.Cause == coordinator.BrokerAway:
		return Unknown
	case !m.Joined:
		return Absent
	case m.Silent():
		return Silent
	case d != nil && d.Member == m.Member.String():
		return cmp.Or(blamed[d.Cause], Healthy)
	}
	return Healthy
}

// Rows puts the status into words.
func (s *Status) Rows() (rows Rows) {
	tone := Good
	if s.Status != "running" {
		tone = Doubt
	}
	rows.Add("run", tone, "%s is %s, in %s", s.Scenario, s.Status, s.Folder)
	rows.Add("progress", Plain, "%v", s.Progress)
	if s.Diagnosis != nil {
		rows.Add("cause", Bad, "%s", s.Diagnosis.Message)
	}
	if s.Activity != "" {
		rows.Add("coordinator", Doubt, "%s", s.Activity)
	}
	rows.members(s.Members)
	if s.Spares > 0 {
		rows.Add("members", Plain, "and %s", format.Count(s.Spares, "spare host"))
	}
	var faults, waits []string
	for _, w := range s.Faults {
		faults = append(faults, w.String())
	}
	for _, w := range s.Waits {
		waits = append(waits, fmt.Sprintf("agent %s waits for round %d of agent %s, on %s", format.Quote(w.Agent), w.Round, format.Quote(w.For), w.Host))
	}
	rows.list("faults", faults)
	rows.list("waiting", waits)
	rows.timing(s.Realtime)
	rows.recoveries(s.Recoveries, s.Realtime)
	return rows
}

// members lists those in trouble first, and only counts the rest of a long list.
func (r *Rows) members(members []Member) {
	const most = 2 * maxListed
	rank := map[string]int{Healthy: 1}
	members = slices.SortedStableFunc(slices.Values(members), func(a, b Member) int { return cmp.Compare(rank[a.Health], rank[b.Health]) })
	for _, m := range members[:min(len(members), most)] {
		tone, text := Plain, m.Name+" is "+m.Health
		switch m.Health {
		case Healthy:
		case Unknown:
			text = m.Name + " cannot be heard without the broker"
		case Silent:
			tone = Bad
			text += fmt.Sprintf(" for %.0f s", m.SilentSeconds)
		default:
			tone = Bad
		}
		if m.Agents == 1 {
			text += ", with agent " + format.Quote(m.First)
		} else if m.Agents > 1 {
			text += ", with agents " + format.Quote(m.First) + " to " + format.Quote(m.Last)
		}
		if m.Process != "" {
			text += " (" + m.Process + ")"
		}
		if m.FramesLost+m.FramesResent > 0 {
			text += fmt.Sprintf("; %s frames were resent to it, and %s by it", Number(m.FramesLost), Number(m.FramesResent))
		}
		r.Add("members", tone, "%s", text)
	}
	if rest := members[min(len(members), most):]; len(rest) > 0 {
		count := len(rest)
		r.Add("members", Plain, "and %d more, of which %d are healthy", count, len(slices.DeleteFunc(rest, func(m Member) bool { return m.Health != Healthy })))
	}
}
