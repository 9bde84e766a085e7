package graph

// Exponential is directed: agent k hears k + 1, k + 2, k + 4 and so on.
type Exponential struct {
	Size
	OnePeer bool `json:"one_peer,omitempty" doc:"in each round an agent hears only one of those, in turn"`
}

// Build implements Source.
func (e *Exponential) Build(Setting) (*Graph, error) {
	if err := checkSize(e.Agents, 0); err != nil {
		return nil, err
	}
	var turns [][]Link
	for hop := 1; hop < e.Agents; hop *= 2 {
		links := make([]Link, e.Agents)
		for k := range links {
			links[k] = Link{From: (k + hop) % e.Agents, To: k}
		}
		turns = append(turns, links)
	}
	g := inTurns(Numbered(e.Agents), turns, true)
	if !e.OnePeer {
		g.Turns = nil
	}
	return g, nil
}
