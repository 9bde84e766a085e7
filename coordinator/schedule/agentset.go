package schedule

import (
	"cmp"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/num"
)

// valueAt indexes a list by agent, where a nil list stands for one of zeros.
func valueAt[T any](list []T, agent int) (v T) {
	if list != nil {
		v = list[agent]
	}
	return v
}

// addToSet adds agents to a set of n, which stays nil while it is empty.
func addToSet(set []bool, n int, agents []int) []bool {
	if set == nil && len(agents) > 0 {
		set = make([]bool, n)
	}
	for _, k := range agents {
		set[k] = true
	}
	return set
}

// nonMembers lists, in rising order, those of n agents that a set lacks.
func nonMembers(set []bool, n int) []int {
	return slices.DeleteFunc(num.UpTo(n), func(k int) bool { return valueAt(set, k) })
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

// distinct sorts lists that are the caller's own, and keeps one copy of each agent and link.
func distinct(a fault.Absence) fault.Absence {
	slices.Sort(a.Agents)
	slices.SortFunc(a.Links, inGraphOrder)
	return fault.Absence{Agents: slices.Compact(a.Agents), Links: slices.Compact(a.Links)}
}

func inGraphOrder(a, b fault.Link) int { return cmp.Or(a.To-b.To, a.From-b.From) }
