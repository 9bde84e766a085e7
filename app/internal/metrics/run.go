package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator"
)

// Run is whichever run current returns, if any, as its coordinator sees it.
func Run(current func() *launch.Live) Source {
	return func(s sink) {
		live := current()
		if live == nil {
			return
		}
		status := live.Status()
		s = s.with("scenario", strings.ToValidUTF8(status.Scenario, "?"))
		s.gauge("agents", "The number of agents.", float64(len(live.Plan.Agents)))
		s.progress(status)
		s.roundTimes(live.Snapshot().RoundTimes)
		s.diagnosis(status.Diagnosis)
		for _, member := range status.Members {
			s.with("member", member.Name).member(member)
		}
	}
}

func (s sink) progress(status *report.Status) {
	s.gauge("round", "The round that every agent has combined.", float64(status.Round))
	s.gauge("rounds", "The last round, or 0 for a run that goes on until it is stopped.", float64(status.Rounds))
	s.gauge("rounds_per_second", "The recent speed.", status.RoundsPerSecond)
	s.flag("paused", "1 while the run is paused.", status.Paused)
	s.gauge("faults_active", "The injected faults that act now.", float64(len(status.Faults)))
	s.gauge("spare_hosts", "The hosts that wait for a slot.", float64(status.Spares))
	s.counter("recoveries", "Hosts and observers that were replaced.", int64(status.Recoveries))
	if status.MSD != nil {
		s.gauge("msd_db", "The latest mean squared deviation from the optimum, in dB.", *status.MSD)
	}
}

func (s sink) roundTimes(times coordinator.RoundTimes) {
	buckets, rounds := times.Cumulative()
	description := s.describe("round_seconds", "The time of a round. Rounds that are reported together count with their mean.")
	s.out <- prometheus.MustNewConstHistogram(description, rounds, times.Total.Seconds(), buckets)
}

func (s sink) diagnosis(d *coordinator.Diagnosis) {
	s.flag("healthy", "1 while nothing is known to hold the run up.", d == nil)
	if d != nil {
		s.with("cause", d.Cause).with("member", d.Member).gauge("trouble", "1 for what holds the run up, as status names it.", 1)
	}
}

func (s sink) member(m report.Member) {
	if m.Health != report.Unknown {
		s.flag("member_up", "1 while a host or the observer is healthy. It is left out while the broker is away.", m.Health == report.Healthy)
		s.gauge("member_silent_seconds", "The time since its last heartbeat.", m.SilentSeconds)
	}
	s.gauge("member_round_trip_seconds", "The time of its latest ping to the broker.", m.RoundTripSeconds)
	s.counter("member_reconnects", "Its process's connections to the broker after the first.", m.Reconnects)
	s.counter("member_sent_bytes", "Payload that its process has published.", m.SentBytes)
	s.counter("member_received_bytes", "Payload that its process has received.", m.ReceivedBytes)
	s.counter("member_heartbeats_lost", "Gaps in the heartbeats between its process and the coordinator, either way.", m.HeartbeatsLost)
	if m.Agents == 0 {
		return
	}
	s.counter("member_frames_lost", "Frames that were lost on their way to its process.", m.FramesLost)
	s.counter("member_frames_resent", "Frames that its process has sent again.", m.FramesResent)
	s.gauge("member_staleness_rounds", "How far its agents are behind those of the foremost host.", float64(m.RoundsBehind))
	s.counter("member_missed_deadlines", "On the wall clock, its rounds that closed without a frame.", int64(m.MissedDeadlines))
	s.counter("member_skipped_rounds", "On the wall clock, the rounds that it was too late to play.", int64(m.SkippedRounds))
}
