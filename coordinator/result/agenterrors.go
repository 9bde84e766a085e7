package result

import (
	"io"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto"
)

// writeAgentErrors lists each agent's errors over the last fifth of the planned rounds, beside theory's steady state.
func writeAgentErrors(w io.Writer, p *planner.Plan, finals []proto.Final) error {
	table := format.NewWriter(w, "agent", "msd", "msd_target", "emse", "theory_msd", "theory_msd_target", "theory_emse")
	for k, final := range finals {
		steady := final.Tally.Steady
		msd, excess := steady.FromOptimum/steady.Rounds, steady.Excess/steady.TargetRounds
		if p.Optimum == nil {
			msd = math.NaN()
		}
		if _, regression := p.Cost(k).(learn.GaussianRegression); !regression {
			excess = math.NaN()
		}
		table.Text(p.Names[k]).Float(msd, steady.FromTarget/steady.TargetRounds, excess)
		if predicted := p.Prediction.Agents; predicted != nil {
			table.Float(predicted[k].MSD, predicted[k].MSDTarget, predicted[k].Excess)
		} else {
			table.Float(math.NaN(), math.NaN(), math.NaN())
		}
		table.EndRow()
	}
	return table.Flush()
}
