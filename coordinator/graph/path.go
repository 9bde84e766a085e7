package graph

// Path is a line of agents.
type Path struct{ Size }

// Build implements Source.
func (p *Path) Build(Setting) (*Graph, error) {
	if err := checkSize(p.Agents, 0); err != nil {
		return nil, err
	}
	return New(Numbered(p.Agents), ringLinks(p.Agents, 1)[:p.Agents-1], false), nil
}
