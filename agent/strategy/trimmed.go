package strategy

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// TrimmedMean adapts, and then averages each coordinate over the agent and its
// neighbours, without the ⌊trim·n⌋ lowest and highest of those n values, and
// without at least one of each unless trim is 0.
type TrimmedMean struct {
	robust
	Trim float64 `json:"trim" min:"0" doc:"the share of values dropped from each end, below 0.5, and at least one value unless it is 0; it must exceed the share of liars among any agent's neighbours"`
}

// Validate implements section.Validator.
func (t *TrimmedMean) Validate() error {
	if t.Trim >= 0.5 {
		return section.Errorf("trim", "dropping %v from each end leaves nothing; use less than 0.5, or the median strategy", t.Trim)
	}
	return nil
}

// Learner implements learn.Strategy.
func (t *TrimmedMean) Learner(agent learn.Agent) (learn.Learner, error) {
	return &robustLearner{Options: &t.Options, Agent: agent, trim: t.Trim}, nil
}
