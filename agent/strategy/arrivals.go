package strategy

import "github.com/psimesh/psimesh/agent/learn"

// arrivals remembers, for each link and trial, the round in which the latest frame
// that was taken had been sent. That tells a new frame, even a late one, from what stands in for a lost one.
type arrivals map[int]learn.Mat

func newArrivals(agent learn.Agent) arrivals { return agent.LinkState("latest frame", 1) }

// take reports whether a trial has a new frame from a neighbour, given the ages of Inbox.From.
func (a arrivals) take(s *learn.Step, from, lane int, ages []int32) bool {
	sentIn, latest := float64(s.Round), a[from].V
	if ages != nil {
		sentIn -= float64(ages[lane])
	}
	if sentIn <= latest[lane] {
		return false
	}
	latest[lane] = sentIn
	return true
}
