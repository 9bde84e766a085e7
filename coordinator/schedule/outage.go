package schedule

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/plan"
)

// outage is all that is absent in a round. Its lists are by agent, or nil if empty.
type outage struct {
	down     []bool
	forgets  []bool  // those down that will come back without their state
	unheard  [][]int // the neighbours that are down or cut off, in rising order
	restless bool
	varying  bool // the graph is time-varying
}

func (s *Schedule) currentOutage() outage {
	g := s.setting.Graph
	n := g.Agents()
	var o outage
	miss := func(k, l int) {
		if o.unheard == nil {
			o.unheard = make([][]int, n)
		}
		o.unheard[k] = append(o.unheard[k], l)
	}
	for _, e := range s.entries {
		o.restless = o.restless || e.acting != nil && is[fault.Restless](e)
		o.varying = o.varying || e.acting != nil && is[*fault.TimeVarying](e)
		o.down = addToSet(o.down, n, e.absent.Agents)
		if f, ok := e.choice.Value.(fault.Forgetter); ok && f.Forgets() {
			o.forgets = addToSet(o.forgets, n, e.absent.Agents)
		}
		for _, link := range e.absent.Links {
			miss(link.To, link.From)
		}
	}
	for k, down := range o.down {
		// State that one outage lost stays lost while another keeps the agent down.
		if down && valueAt(s.outage.forgets, k) {
			o.forgets = addToSet(o.forgets, n, []int{k})
		}
		for _, l := range g.Neighbours[k] {
			if o.down[l] {
				miss(k, l)
			}
		}
	}
	for k, unheard := range o.unheard {
		slices.Sort(unheard)
		o.unheard[k] = slices.Compact(unheard)
	}
	return o
}

// carries reports whether what l sends reaches k, given that the graph has that link.
func (o outage) carries(l, k int) bool {
	_, unheard := slices.BinarySearch(valueAt(o.unheard, k), l)
	return !unheard && !valueAt(o.down, k)
}

func (o outage) none() bool { return o.down == nil && o.unheard == nil }

// absences returns, by agent, what each outage takes from it. A frame is counted
// where it would have arrived: over a link that is cut, or at an agent that is down.
func (s *Schedule) absences() [][]plan.Absence {
	if s.outage.none() {
		return nil
	}
	g := s.setting.Graph
	byAgent := make([][]plan.Absence, g.Agents())
	of := func(k int, e *entry) *plan.Absence {
		if n := len(byAgent[k]); n == 0 || byAgent[k][n-1].Fault != e.Index {
			byAgent[k] = append(byAgent[k], plan.Absence{Fault: e.Index})
		}
		return &byAgent[k][len(byAgent[k])-1]
	}
	for _, e := range s.entries {
		for _, link := range e.absent.Links {
			of(link.To, e).Links++
		}
		down := addToSet(nil, g.Agents(), e.absent.Agents)
		for _, k := range e.absent.Agents {
			absence := of(k, e)
			absence.Down = true
			for _, l := range g.Neighbours[k] {
				absence.Links += num.Bit[int](!down[l])
			}
		}
	}
	return byAgent
}
