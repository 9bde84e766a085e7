package graph

// Complete links every pair.
type Complete struct{ Size }

// Build implements Source.
func (c *Complete) Build(Setting) (*Graph, error) {
	if err := checkSize(c.Agents, pairs(c.Agents)); err != nil {
		return nil, err
	}
	return New(Numbered(c.Agents), ringLinks(c.Agents, c.Agents/2), false), nil
}
