package planner

import "github.com/psimesh/psimesh/proto/section"

// prober is a strategy that runs a user's program, and can try whether its answers repeat.
type prober interface {
	Probe(files section.Files, dim int, neighbours [][]int) (notes []string, err error)
}

func (p *Plan) probeStrategy() error {
	strategy, ok := p.Scenario.Strategy.Value.(prober)
	if !ok {
		return nil
	}
	notes, err := strategy.Probe(p.options.Files, p.dims[0], p.Graph.Neighbours)
	p.Notes = append(p.Notes, notes...)
	return section.Within("strategy", err)
}
