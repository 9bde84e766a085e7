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
	clear(fresh)
	latest := a[from].V
	for lane, before := range latest {
		sentIn := s.Round
		if ages != nil {
			sentIn -= int(ages[lane])
		}
		fresh.AddIf(lane, sentIn > int(before))
		latest[lane] = float64(max(sentIn, int(before)))
	}
}
