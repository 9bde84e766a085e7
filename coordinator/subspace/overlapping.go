package subspace

import (
	"fmt"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/proto/section"
)

// Overlapping ties some entries of some agents together, and leaves the rest free.
type Overlapping struct {
	Shared []Shared `json:"shared" doc:"the parameters that agents have in common; any other entry is the agent's own" required:"true"`
}

// Shared is a set of parameters that several agents estimate together.
type Shared struct {
	Agents  []section.Name `json:"agents,omitempty" doc:"the agents that share them; all agents by default"`
	Entries []int          `json:"entries" doc:"the entries that are shared, counted from 0" min:"0" required:"true"`
	Offsets []int          `json:"offsets,omitempty" doc:"for each of the agents, a number to add to the entries, where they keep the parameters in different places" min:"0"`
}

// Build implements Source.
func (o *Overlapping) Build(s Setting) (*Subspace, error) {
	offsets := Offsets(s.Dims)
	groups := newGroups(offsets[len(s.Dims)])
	for i, shared := range o.Shared {
		if err := shared.tie(groups, s.Graph, offsets); err != nil {
			return nil, section.Within(fmt.Sprintf("shared.%d", i), err)
		}
	}
	if len(groups.of) == len(s.Dims) {
		groups.addSingletons() // each agent has one entry, so there are no blocks
	}
	u, err := groups.subspace(s.Dims)
	if err != nil {
		return nil, err
	}
	return u.compact(), nil
}

func (s Shared) tie(groups *groups, g *graph.Graph, offsets []int) error {
	names := s.Agents
	if len(names) == 0 {
		for _, name := range g.Names {
			names = append(names, section.Name(name))
		}
	}
	shifts := s.Offsets
	if len(shifts) == 0 {
		shifts = make([]int, len(names))
	}
	if len(shifts) != len(names) {
		return section.Errorf("offsets", "there are %d offsets for %d agents; give one for each", len(shifts), len(names))
	}
	for _, entry := range s.Entries {
		groups.open()
		for i, name := range names {
			k, err := g.Index(name)
			if err != nil {
				return section.Within("agents", err)
			}
			d, dim := entry+shifts[i], offsets[k+1]-offsets[k]
			if d < 0 || d >= dim {
				return section.Errorf("entries", "agent %q has no entry %d: its entries are 0 to %d", name, d, dim-1)
			}
			if !groups.join(offsets[k] + d) {
				return section.Errorf("entries", "entry %d of agent %q is shared twice; list all the agents that share it in one place", d, name)
			}
		}
	}
	return nil
}
