package fault

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// TimeVarying makes the graph a sequence of its subgraphs. Both directions of a
// link come and go together.
type TimeVarying struct {
	Window
	LinkScope
	Probability float64 `json:"probability,omitempty" min:"0" max:"1" doc:"the chance that a link is absent from each graph of the sequence"`
	Turns       int     `json:"turns,omitempty" min:"1" doc:"instead, deals the links into this many graphs, which take turns"`
	Every       int     `json:"every" min:"1" max:"1000000000" doc:"for how many rounds each graph lasts"`
}

// Describe implements Describer.
func (t *TimeVarying) Describe() string {
	if t.Turns > 0 {
		return fmt.Sprintf("%d sets of links take turns of %s", t.Turns, format.Count(t.Every, "round"))
	}
	return fmt.Sprintf("each link is absent %s of the time, in spells of %s", percent(t.Probability), format.Count(t.Every, "round"))
}

// Disturbs implements Fault.
func (*TimeVarying) Disturbs() learn.Disturbance { return learn.Rewiring }

// Validate implements section.Validator.
func (t *TimeVarying) Validate() error {
	if t.Probability > 0 && t.Turns > 0 {
		return section.Errorf("turns", "give probability or turns, not both")
	}
	return nil
}

// Restless implements Restless.
func (*TimeVarying) Restless() {}

// Timeline implements Outage.
func (t *TimeVarying) Timeline(n Network) (Timeline, error) {
	if t.Probability == 0 && t.Turns <= 1 {
		return constant(Absence{}), nil
	}
	var colours map[Link]int
	if t.Turns > 0 {
		colours = colour(n.Scope.Links, len(n.Neighbours))
	}
	return func(round int) (absent Absence, next int) {
		period := (round - t.FromRound) / t.Every
		for _, link := range n.Scope.Links {
			ends := link.ends()
			if t.Turns > 0 && colours[ends]%t.Turns != period%t.Turns ||
				t.Turns == 0 && uniform(n.Key.At(ends.From, ends.To, period)) < t.Probability {
				absent.Links = append(absent.Links, link)
			}
		}
		return absent, min(t.FromRound+(period+1)*t.Every, plan.Forever)
	}, nil
}

// ends is the same for both directions of a link.
func (l Link) ends() Link { return Link{min(l.From, l.To), max(l.From, l.To)} }

// colour numbers the links so that no two of an agent share a number, which
// spreads each agent's links evenly over the turns.
func colour(links []Link, agents int) map[Link]int {
	colours, taken := map[Link]int{}, make([][]int, agents) // each in rising order
	lowestFree := make([]int, agents)
	has := func(k, c int) bool {
		_, found := slices.BinarySearch(taken[k], c)
		return found
	}
	for _, link := range links {
		if _, done := colours[link.ends()]; done {
			continue
		}
		c := max(lowestFree[link.From], lowestFree[link.To])
		for has(link.From, c) || has(link.To, c) {
			c++
		}
		colours[link.ends()] = c
		for _, k := range []int{link.From, link.To} {
			at, _ := slices.BinarySearch(taken[k], c)
			taken[k] = slices.Insert(taken[k], at, c)
			for has(k, lowestFree[k]) {
				lowestFree[k]++
			}
		}
	}
	return colours
}
