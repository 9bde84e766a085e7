package graph

// Ring is a cycle, in which each agent is linked to the next few.
type Ring struct {
	Size
	Reach    int  `json:"reach" doc:"how many agents onward each one is linked to" min:"1"`
	Directed bool `json:"directed,omitempty" doc:"estimates travel only onward"`
}

// Build implements Source.
func (r *Ring) Build(Setting) (*Graph, error) {
	reach := min(r.Reach, r.Agents-1)
	if err := checkSize(r.Agents, float64(r.Agents)*float64(reach)); err != nil {
		return nil, err
	}
	return New(Numbered(r.Agents), ringLinks(r.Agents, reach), r.Directed), nil
}

func ringLinks(agents, reach int) []Link {
	links := make([]Link, 0, agents*reach)
	for step := 1; step <= reach; step++ {
		for k := range agents {
			links = append(links, Link{From: k, To: (k + step) % agents})
		}
	}
	return links
}
