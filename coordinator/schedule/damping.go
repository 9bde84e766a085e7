package schedule

import (
	"fmt"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/proto/plan"
)

// updateDamping sets the lag that the weights are damped for: the longest on any link.
// All agents are damped alike, since only that keeps UᵀA = Uᵀ.
func (s *Schedule) updateDamping(round int) {
	if !s.damps() {
		return
	}
	everywhere, longest, lags := 0.0, 0.0, s.networkLags()
	for _, p := range s.acting() {
		lagger, ok := p.applied.(fault.Lagger)
		if !ok {
			continue
		}
		if p.Links {
			everywhere += lagger.Lag()
		}
		for _, t := range p.Targets {
			for _, l := range t.Senders {
				lags[fault.Link{From: l, To: t.Agent}] += lagger.Lag()
			}
		}
	}
	for _, lag := range lags {
		longest = max(longest, lag)
	}
	if lag := everywhere + longest; lag != s.lag {
		message := "the weights are no longer damped"
		s.lag = lag
		if lag > 0 {
			message = fmt.Sprintf("the weights are damped to I + (A − I)/%.4g, to stay stable on old estimates", 1+lag)
		}
		s.recordAction(round, EventDamping, message)
	}
}

// acting returns the parts of all faults that act in the round that the schedule has advanced to.
func (s *Schedule) acting() (parts []*part) {
	for _, e := range s.entries {
		parts = append(parts, e.acting...)
	}
	return parts
}

func (s *Schedule) damps() bool {
	if !learn.UsesWeights(s.setting.Strategy) {
		return false
	}
	damping := s.setting.Coping.Damping
	return damping == fault.DampingAlways || damping != fault.Off && s.setting.Properties.Signed && s.setting.Subspace != nil
}

// row returns what agent k applies now, which is empty if it is the plan's row.
func (s *Schedule) row(k int) plan.Row {
	row := valueAt(s.repair.rows, k)
	if s.lag == 0 {
		return row
	}
	if row.Values == nil {
		row = s.setting.Weights.Rows[k]
	}
	return weights.Damped(row, s.size(row, k), s.lag)
}

// size returns how many rows or columns an agent has in the weights of a row.
func (s *Schedule) size(row plan.Row, agent int) int {
	if row.Blocks {
		return s.setting.Weights.Dims[agent]
	}
	return 1
}
