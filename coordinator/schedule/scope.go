package schedule

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

// resolveScope finds the agents or links that a part is narrowed to.
func (s *Schedule) resolveScope(p *part) (err error) {
	p.network = fault.Network{Key: fault.KeyOf(s.setting.Seed, p.Name), Neighbours: s.setting.Graph.Neighbours, Find: s.setting.Graph.Index}
	switch f := p.choice.Value.(type) {
	case fault.OnAgents:
		if f.ChosenAgents().Groups != nil {
			return section.Errorf("groups", "these take turns, so they go with rolling; to hit them all at once, list them in agents")
		}
		p.network.Scope.Agents, err = s.chooseAgents(f.ChosenAgents(), p.network.Key)
	case fault.OnLinks:
		p.network.Scope.Links, err = s.chooseLinks(f.ChosenLinks())
	}
	return err
}

// chooseAgents returns the agents of a scope, in rising order.
func (s *Schedule) chooseAgents(scope *fault.AgentScope, key fault.Key) ([]int, error) {
	n := s.setting.Graph.Agents()
	count := n
	switch {
	case scope.Agents != nil && scope.Count != nil:
		return nil, section.Errorf("count", "give agents or count, not both")
	case scope.Agents != nil:
		return s.findAll("agents", scope.Agents)
	case scope.Count != nil:
		count = *scope.Count
		if count < 0 || count > n {
			return nil, section.Errorf("count", "cannot draw %d agents from a graph of %d", count, n)
		}
	}
	return slices.Sorted(slices.Values(key.At(-1, -1, 0).Rand().Perm(n)[:count])), nil
}

// rollingOrder returns the groups or the agents of a scope, in the order in which they were named.
func (s *Schedule) rollingOrder(scope *fault.AgentScope, key fault.Key) (sets [][]section.Name, err error) {
	if scope.Groups != nil && (scope.Agents != nil || scope.Count != nil) {
		return nil, section.Errorf("groups", "give only one of agents, count and groups")
	}
	for i, group := range scope.Groups {
		if len(group) == 0 {
			return nil, section.Errorf(fmt.Sprintf("groups.%d", i), "the group is empty")
		}
		if _, err := s.findAll(fmt.Sprintf("groups.%d", i), group); err != nil {
			return nil, err
		}
	}
	if scope.Groups != nil {
		return scope.Groups, nil
	}
	agents, err := s.chooseAgents(scope, key)
	if err == nil && len(agents) == 0 {
		err = section.Errorf("count", "a rolling fault needs at least one agent")
	}
	names := scope.Agents
	if names == nil {
		names = asNames(s.names(agents))
	}
	return slices.Collect(slices.Chunk(names, 1)), err
}

// findAll blames a list's key for the names in it.
func (s *Schedule) findAll(key string, names []section.Name) (agents []int, err error) {
	for i, name := range names {
		found, err := s.find(name)
		if err != nil {
			return nil, section.Within(fmt.Sprintf("%s.%d", key, i), err)
		}
		agents = append(agents, found...)
	}
	slices.Sort(agents)
	return slices.Compact(agents), nil
}

// find returns the agent of that name, or those of a group or a run such as 0..9.
func (s *Schedule) find(name section.Name) ([]int, error) {
	if k, err := s.setting.Graph.Index(name); err == nil {
		return []int{k}, nil
	}
	members, err := s.setting.Groups.Expand([]section.Name{name})
	agents := make([]int, len(members))
	for i := 0; i < len(members) && err == nil; i++ {
		agents[i], err = s.setting.Graph.Index(members[i])
	}
	return agents, err
}

// chooseLinks returns the directed links of a scope, in the graph's order.
func (s *Schedule) chooseLinks(scope *fault.LinkScope) ([]fault.Link, error) {
	if scope.Agents == nil && scope.Links == nil {
		if scope.Direction != fault.DirectionBoth {
			return nil, section.Errorf("direction", "a direction needs agents or links to be the direction of")
		}
		return s.linksOf(num.UpTo(s.setting.Graph.Agents()), fault.DirectionIn), nil
	}
	agents, err := s.findAll("agents", scope.Agents)
	if err != nil {
		return nil, err
	}
	var chosen fault.Absence
	if agents != nil {
		chosen.Links = s.linksOf(agents, scope.Direction)
	}
	for i, pair := range scope.Links {
		links, err := s.findLinks(pair, scope.Direction)
		if err != nil {
			return nil, section.Within(fmt.Sprintf("links.%d", i), err)
		}
		chosen.Links = append(chosen.Links, links...)
	}
	return distinct(chosen).Links, nil
}

func (s *Schedule) findLinks(pair []section.Name, direction string) (links []fault.Link, err error) {
	if len(pair) != 2 {
		return nil, fmt.Errorf("a link is a pair of agents, as in links: [[3, 7]], but this has %d", len(pair))
	}
	var ends [2][]int
	for i, name := range pair {
		if ends[i], err = s.find(name); err != nil {
			return nil, err
		}
	}
	from, to := 0, 1
	if direction == fault.DirectionIn {
		from, to = to, from
	}
	links = s.linksBetween(ends[from], ends[to])
	if direction == fault.DirectionBoth {
		links = append(links, s.linksBetween(ends[to], ends[from])...)
	}
	if links != nil {
		return links, nil
	}
	err = fmt.Errorf("the graph has no link from %q to %q", pair[from], pair[to])
	if len(ends[to]) == 1 {
		err = fmt.Errorf("%w; agent %q hears %s", err, pair[to], s.describeAgents(s.setting.Graph.Neighbours[ends[to][0]]))
	}
	return nil, err
}

func (s *Schedule) linksBetween(senders, receivers []int) (links []fault.Link) {
	slices.Sort(senders)
	for _, k := range receivers {
		for _, l := range s.setting.Graph.Neighbours[k] {
			if _, sends := slices.BinarySearch(senders, l); sends {
				links = append(links, fault.Link{From: l, To: k})
			}
		}
	}
	return links
}

// linksOf returns the links on which some agents send or receive, in the graph's order.
func (s *Schedule) linksOf(agents []int, direction string) []fault.Link {
	var links []fault.Link
	for _, k := range agents {
		if direction != fault.DirectionOut {
			for _, l := range s.setting.Graph.Neighbours[k] {
				links = append(links, fault.Link{From: l, To: k})
			}
		}
		if direction != fault.DirectionIn {
			for _, l := range s.setting.listeners()[k] {
				links = append(links, fault.Link{From: k, To: l})
			}
		}
	}
	return distinct(fault.Absence{Links: links}).Links
}

// listenersOf returns, for each agent, those that hear it.
func listenersOf(g *graph.Graph) [][]int {
	if !g.Directed {
		return g.Neighbours
	}
	listeners := make([][]int, g.Agents())
	for _, link := range g.Links() {
		listeners[link.From] = append(listeners[link.From], link.To)
	}
	return listeners
}
