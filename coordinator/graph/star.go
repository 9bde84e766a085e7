package graph

// Star links agent 0 to all the others.
type Star struct{ Size }

// Build implements Source.
func (s *Star) Build(Setting) (*Graph, error) {
	if err := checkSize(s.Agents, 0); err != nil {
		return nil, err
	}
	return New(Numbered(s.Agents), starLinks(s.Agents), false), nil
}

func starLinks(agents int) []Link {
	links := make([]Link, agents-1)
	for i := range links {
		links[i].To = i + 1
	}
	return links
}
