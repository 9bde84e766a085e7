package schedule

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/section"
)

// scope finds the agents or links that a fault is narrowed to.
func (s *Schedule) scope(e *entry) (err error) {
	e.network = fault.Network{Key: fault.KeyOf(s.setting.Seed, e.Name), Neighbours: s.setting.Graph.Neighbours, Find: s.setting.Graph.Index}
	switch f := e.choice.Value.(type) {
	case fault.OnAgents:
		e.network.Scope.Agents, err = s.chooseAgents(f.ChosenAgents(), e)
	case fault.OnLinks:
		e.network.Scope.Links, err = s.chooseLinks(f.ChosenLinks())
	}
	return err
}

// chooseAgents returns the agents of a scope, in rising order.
func (s *Schedule) chooseAgents(scope *fault.AgentScope, e *entry) ([]int, error) {
	n := s.setting.Graph.Agents()
	count := n
	switch {
	case scope.Agents != nil && scope.Count != nil:
		return nil, section.Errorf("count", "give agents or count, not both")
	case scope.Agents != nil:
		return s.findAll(scope.Agents)
	case scope.Count != nil:
		if count = *scope.Count; count < 0 || count > n {
			return nil, section.Errorf("count", "cannot draw %d agents from a graph of %d", count, n)
		}
	}
	return slices.Sorted(slices.Values(e.network.Key.At(-1, -1, 0).Rand().Perm(n)[:count])), nil
}

func (s *Schedule) findAll(names []section.Name) ([]int, error) {
	agents := make([]int, len(names))
	for i, name := range names {
		var err error
		if agents[i], err = s.setting.Graph.Index(name); err != nil {
			return nil, section.Within(fmt.Sprintf("agents.%d", i), err)
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents), nil
}

// chooseLinks returns the directed links of a scope, in the graph's order.
func (s *Schedule) chooseLinks(scope *fault.LinkScope) ([]fault.Link, error) {
	if scope.Agents == nil && scope.Links == nil {
		if scope.Direction != fault.DirectionBoth {
			return nil, section.Errorf("direction", "a direction needs agents or links to be the direction of")
		}
		return s.linksWhere(func(fault.Link) bool { return true }), nil
	}
	agents, err := s.findAll(scope.Agents)
	if err != nil {
		return nil, err
	}
	chosen := map[fault.Link]bool{}
	for _, link := range s.linksOf(agents, scope.Direction) {
		chosen[link] = true
	}
	for i, pair := range scope.Links {
		links, err := s.findLinks(pair, scope.Direction)
		if err != nil {
			return nil, section.Within(fmt.Sprintf("links.%d", i), err)
		}
		for _, link := range links {
			chosen[link] = true
		}
	}
	return s.linksWhere(func(link fault.Link) bool { return chosen[link] }), nil
}

func (s *Schedule) findLinks(pair []section.Name, direction string) ([]fault.Link, error) {
	if len(pair) != 2 {
		return nil, fmt.Errorf("a link is a pair of agents, as in links: [[3, 7]], but this has %d", len(pair))
	}
	var ends [2]int
	for i, name := range pair {
		var err error
		if ends[i], err = s.setting.Graph.Index(name); err != nil {
			return nil, err
		}
	}
	g, links := s.setting.Graph, []fault.Link(nil)
	if direction != fault.DirectionIn && g.Hears(ends[1], ends[0]) {
		links = append(links, fault.Link{From: ends[0], To: ends[1]})
	}
	if direction != fault.DirectionOut && g.Hears(ends[0], ends[1]) {
		links = append(links, fault.Link{From: ends[1], To: ends[0]})
	}
	if links == nil {
		from, to := ends[0], ends[1]
		if direction == fault.DirectionIn {
			from, to = to, from
		}
		return nil, fmt.Errorf("the graph has no link from %q to %q; agent %[2]q hears %s", g.Names[from], g.Names[to], s.list(g.Neighbours[to]))
	}
	return links, nil
}

// linksOf returns the links on which some agents, in rising order, send or receive.
func (s *Schedule) linksOf(agents []int, direction string) []fault.Link {
	chosen := marked(nil, s.setting.Graph.Agents(), agents)
	return s.linksWhere(func(link fault.Link) bool {
		return direction != fault.DirectionIn && at(chosen, link.From) || direction != fault.DirectionOut && at(chosen, link.To)
	})
}

func (s *Schedule) linksWhere(keep func(fault.Link) bool) []fault.Link {
	var links []fault.Link
	for k, neighbours := range s.setting.Graph.Neighbours {
		for _, l := range neighbours {
			if link := (fault.Link{From: l, To: k}); keep(link) {
				links = append(links, link)
			}
		}
	}
	return links
}

func (s *Schedule) directedLinks() int {
	count := 0
	for _, neighbours := range s.setting.Graph.Neighbours {
		count += len(neighbours)
	}
	return count
}

// marked adds agents to a set of n, which stays nil while it is empty.
func marked(set []bool, n int, agents []int) []bool {
	if set == nil && len(agents) > 0 {
		set = make([]bool, n)
	}
	for _, k := range agents {
		set[k] = true
	}
	return set
}

// members lists a set in rising order.
func members(set []bool) []int {
	var agents []int
	for k, in := range set {
		if in {
			agents = append(agents, k)
		}
	}
	return agents
}
