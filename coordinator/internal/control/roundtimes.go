package control

import (
	"slices"
	"time"
)

// roundBounds are the upper ends of the buckets of RoundTimes, in seconds.
var roundBounds = [...]float64{1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60}

// RoundTimes is a histogram of how long rounds took. Hosts report several at once, which count with their mean.
type RoundTimes struct {
	Total  time.Duration
	counts [len(roundBounds) + 1]uint64
}

func (t *RoundTimes) add(rounds int, took time.Duration) {
	bucket, _ := slices.BinarySearch(roundBounds[:], took.Seconds()/float64(rounds))
	t.counts[bucket] += uint64(rounds)
	t.Total += took
}

// Cumulative returns the rounds that took at most so many seconds, and all rounds.
func (t RoundTimes) Cumulative() (within map[float64]uint64, rounds uint64) {
	within = map[float64]uint64{}
	for i, bound := range roundBounds {
		rounds += t.counts[i]
		within[bound] = rounds
	}
	return within, rounds + t.counts[len(roundBounds)]
}

// roundTimer times rounds as they are done.
type roundTimer struct {
	times      RoundTimes
	timedRound int
	timedAt    time.Time // when the run reached it, or was last meant to stand still
	lastRound  time.Duration
}

// timeRounds is called whenever the round may have changed.
func (m *Machine) timeRounds() {
	if m.timedAt.Before(m.began) {
		m.timedAt = m.began
	}
	switch rounds := m.round - m.timedRound; {
	case rounds > 0 && !m.began.IsZero():
		took := m.now.Sub(m.timedAt)
		m.times.add(rounds, took)
		m.lastRound = took / time.Duration(rounds)
	case rounds == 0 && !m.timedAt.IsZero() && !m.paused && m.allJoined():
		return // the round is under way
	case rounds == 0 && m.paused && m.round >= m.horizon && !m.began.IsZero():
		m.pausedFor += m.now.Sub(m.timedAt)
	}
	m.timedRound = m.round
	m.timedAt = m.now
}
