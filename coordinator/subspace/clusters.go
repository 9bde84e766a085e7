package subspace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/proto/section"
)

// Clusters is consensus within each of several groups of agents.
type Clusters struct {
	Clusters [][]section.Name `json:"clusters" doc:"the agents of each cluster, such as [[0, 1, 2], [3, 4]]; an agent in none learns alone" required:"true"`
}

// Build implements Source.
func (c *Clusters) Build(s Setting) (*Subspace, error) {
	groups := newGroups(s.Graph.Agents())
	for i, names := range c.Clusters {
		key := fmt.Sprintf("clusters.%d", i)
		if len(names) == 0 {
			return nil, section.Errorf(key, "the cluster is empty; list its agents or take it out")
		}
		groups.open()
		dim := 0
		for _, name := range names {
			k, err := s.Graph.Index(name)
			if err != nil {
				return nil, section.Within(key, err)
			}
			dim = cmp.Or(dim, s.Dims[k])
			if s.Dims[k] != dim {
				return nil, section.Errorf(key, "agent %q has %d entries and agent %q has %d, so they cannot estimate one vector", names[0], dim, name, s.Dims[k])
			}
			if !groups.join(k) {
				return nil, section.Errorf(key, "agent %q is listed twice; for agents that share only some entries, use the kind overlapping", name)
			}
		}
	}
	var notes []string
	if first, count := groups.addSingletons(); count > 0 {
		notes = append(notes, fmt.Sprintf("agents in no cluster learn alone: %d of them, starting with %q", count, s.Graph.Names[first]))
	}
	if slices.Min(s.Dims) != slices.Max(s.Dims) {
		groups = groups.perEntry(s.Dims)
	}
	u, err := groups.subspace(s.Dims)
	if err == nil {
		u.Notes = notes
	}
	return u, err
}
