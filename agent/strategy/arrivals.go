package strategy

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// arrivals remembers, for each link and trial, the round in which the latest frame
// that was taken had been sent. That tells a new frame, even a late one, from what stands in for a lost one.
type arrivals map[int]learn.Mat

func newArrivals(agent learn.Agent) arrivals { return agent.LinkState("latest frame", 1) }

// take puts in fresh the trials that have a new frame from a neighbour, given the ages of Inbox.From.
func (a arrivals) take(fresh kernel.LaneSet, s *learn.Step, from int, ages []int32) {
	latest := a[from].V
	if ages == nil {
		fresh.Below(latest, float64(s.Round))
		for lane := range fresh.All() {
			latest[lane] = float64(s.Round)
		}
		return
	}
	clear(fresh)
	for lane, age := range ages {
		sentIn, before := s.Round-int(age), int(latest[lane])
		fresh.AddIf(lane, sentIn > before)
		latest[lane] = float64(max(sentIn, before))
	}
}
