package fault

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Partition cuts every link between groups of agents.
type Partition struct {
	Window
	Agents    []section.Name   `json:"agents,omitempty" doc:"the agents that are split from the rest; by default the graph is split in halves"`
	Groups    [][]section.Name `json:"groups,omitempty" doc:"instead, several groups of agents; those not named form one more"`
	Direction string           `json:"direction,omitempty" enum:"both,out,in" doc:"out cuts only what these agents send to the rest, and in only what they receive; by default both"`
}

// Describe implements Describer.
func (p *Partition) Describe() string {
	if p.Direction == DirectionOut || p.Direction == DirectionIn {
		return "frames cross the divide one way only"
	}
	return "the network is split, and no frame crosses the divide"
}

// Disturbs implements Fault.
func (*Partition) Disturbs() learn.Disturbance { return learn.Departure }

// Validate implements section.Validator.
func (p *Partition) Validate() error {
	if p.Agents != nil && p.Groups != nil {
		return section.Errorf("groups", "give agents or groups, not both")
	}
	if p.Agents == nil && p.Hosts == nil && p.Direction != "" && p.Direction != DirectionBoth {
		return section.Errorf("direction", "a one-way partition needs the agents that are on one side, as in agents: [0..9]")
	}
	return nil
}

// cuts reports whether frames from one side do not reach another.
func (p *Partition) cuts(from, to int) bool {
	switch p.Direction {
	case DirectionOut:
		return from > to
	case DirectionIn:
		return from < to
	}
	return from != to
}

// Timeline implements Outage.
func (p *Partition) Timeline(n Network) (Timeline, error) {
	sides, err := p.sides(n)
	if err != nil {
		return nil, err
	}
	var absent Absence
	for k, neighbours := range n.Neighbours {
		for _, l := range neighbours {
			if p.cuts(sides[l], sides[k]) {
				absent.Links = append(absent.Links, Link{From: l, To: k})
			}
		}
	}
	if absent.Links == nil {
		return nil, section.Errorf("agents", "no link joins the sides of this partition, so it would cut nothing")
	}
	return constant(absent), nil
}

func (p *Partition) sides(n Network) ([]int, error) {
	sides := make([]int, len(n.Neighbours))
	groups := p.Groups
	if p.Agents != nil {
		groups = [][]section.Name{p.Agents}
	}
	if groups == nil {
		// Growing a side from the graph's rim tends to leave the other in one piece.
		order := byDistance(n.Neighbours, 0)
		for _, k := range byDistance(n.Neighbours, order[len(order)-1])[:len(order)/2] {
			sides[k] = 1
		}
	}
	for g, group := range groups {
		for i, name := range group {
			k, err := n.Find(name)
			if err == nil && sides[k] != 0 && sides[k] != g+1 {
				err = fmt.Errorf("agent %q is in two groups", name)
			}
			if err != nil && p.Agents != nil {
				return nil, section.Within(fmt.Sprintf("agents.%d", i), err)
			}
			if err != nil {
				return nil, section.Within(fmt.Sprintf("groups.%d.%d", g, i), err)
			}
			sides[k] = g + 1
		}
	}
	return sides, nil
}

// byDistance lists all agents, those fewest links from start first.
func byDistance(neighbours [][]int, start int) []int {
	order, seen := []int{start}, make([]bool, len(neighbours))
	seen[start] = true
	for i, unreached := 0, 0; len(order) < len(seen); i++ {
		if i == len(order) {
			unreached += slices.Index(seen[unreached:], false)
			order = append(order, unreached)
			seen[unreached] = true
		}
		for _, l := range neighbours[order[i]] {
			if !seen[l] {
				order = append(order, l)
				seen[l] = true
			}
		}
	}
	return order
}
