package groups

import (
	"math/bits"
	"slices"

	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// appendSample adds up the groups' sums. Each begins on a multiple of their number, so they line up.
func appendSample(out []float64, all [][]float64) []float64 {
	out = append(out, all[0]...)
	fromOptimum, fromTarget := plan.Sample(out[len(out)-len(all[0]):]).Sums()
	for _, sample := range all[1:] {
		more, moreFromTarget := plan.Sample(sample).Sums()
		for i := range more {
			fromOptimum[i] += more[i]
			fromTarget[i] += moreFromTarget[i]
		}
	}
	return out
}

// share is a group's part of the trials up to its end.
func (m *Merger) share(group int) float64 {
	lanes := m.groups[group]
	return float64(lanes.Count) / float64(lanes.First+lanes.Count)
}

func (m *Merger) appendScore(out []float64, all [][]float64) []float64 {
	first := plan.Score(all[0])
	linkBytes, figures := first.LinkBytes(), first.Figures()
	named := min(m.names, len(figures)) // an agent that is down has none
	estimates := make([][]float64, len(all))
	for g, score := range all {
		theirs := plan.Score(score).Figures()
		linkBytes = plan.Blend(linkBytes, plan.Score(score).LinkBytes(), m.share(g))
		for i := range named {
			figures[i] = plan.Blend(figures[i], theirs[i], m.share(g))
		}
		estimates[g] = theirs[named:]
	}
	return plan.AppendScore(out, first.Agent(), int(first[plan.SampleRound]), linkBytes, figures[:named], m.joinLanes(estimates))
}

// joinLanes puts the groups' vectors side by side.
func (m *Merger) joinLanes(vectors [][]float64) []float64 {
	rows := len(vectors[0]) / m.groups[0].Count
	joined := slices.Grow([]float64(nil), rows*m.groups[0].Trials)
	for row := range rows {
		for g, v := range vectors {
			lanes := m.groups[g].Count
			joined = append(joined, v[row*lanes:(row+1)*lanes]...)
		}
	}
	return joined
}

// appendTap takes an agent for silent if it was so in any group.
func (m *Merger) appendTap(out []float64, all []proto.Tap) []float64 {
	joined := proto.Tap{Agent: all[0].Agent, Round: all[0].Round}
	psis, ws := make([][]float64, len(all)), make([][]float64, len(all))
	for g, tap := range all {
		if tap.Psi == nil {
			return joined.AppendTo(out)
		}
		psis[g], ws[g] = tap.Psi, tap.W
	}
	joined.Psi, joined.W = m.joinLanes(psis), m.joinLanes(ws)
	return joined.AppendTo(out)
}

func (m *Merger) joinSnapshots(all []proto.Snapshot) proto.Snapshot {
	joined := all[0]
	if joined.Request.Save {
		joined.State = joinStates(all)
	}
	final := joined.Final
	if final == nil {
		return joined
	}
	estimates, unshifted := [][]float64{final.Estimate}, [][]float64{final.Unshifted}
	for g := 1; g < len(all); g++ {
		const odd = 0x9E3779B97F4A7C15
		theirs := all[g].Final
		final.Hash = (bits.RotateLeft64(final.Hash, 27) ^ theirs.Hash) * odd
		final.Tally.AddGroup(theirs.Tally, m.share(g))
		final.Tally.PayloadBytes += theirs.Tally.Published * proto.HeaderSize // its frames count as parts of the first's
		estimates = append(estimates, theirs.Estimate)
		unshifted = append(unshifted, theirs.Unshifted)
	}
	final.Estimate = m.joinLanes(estimates)
	final.Unshifted = m.joinLanes(unshifted)
	return joined
}
