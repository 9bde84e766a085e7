package proto

import "strconv"

// Member is a host's slot, from 0, or the Observer.
type Member int

// Observer is the one member that holds no agents.
const Observer Member = -1

// Spare is a host that has yet to be given a slot.
const Spare Member = -2

func (m Member) String() string {
	switch m {
	case Observer:
		return "the observer"
	case Spare:
		return "a host"
	}
	return "host " + strconv.Itoa(int(m))
}

func (m Member) token() string {
	if m == Observer {
		return "observer"
	}
	return "host." + strconv.Itoa(int(m))
}

// Placement spreads agents over hosts, in runs of consecutive indices.
type Placement struct{ Agents, Hosts int }

// Range returns a host's agents: from first up to, but not including, end.
func (p Placement) Range(host Member) (first, end int) {
	bound := func(h int) int { return (h*p.Agents + p.Hosts - 1) / p.Hosts }
	return bound(int(host)), bound(int(host) + 1)
}

// Host returns the host of an agent.
func (p Placement) Host(agent int) Member { return Member(agent * p.Hosts / p.Agents) }
