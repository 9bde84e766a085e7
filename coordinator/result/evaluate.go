package result

import (
	"fmt"
	"slices"
	"sync"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto"
)

// Scoring every estimate on every agent's data grows with the square of the
// network. Past scoringWork numbers read, a sample of the estimates is scored.
const (
	scoringWork  = 1 << 30
	workPerCall  = 256
	fewestScored = 64
)

// wholePrefix marks a figure that counts the data of the agents that crashed or lie too.
const wholePrefix = "whole_"

// means averages figures by name.
type means map[string]struct{ sum, count float64 }

func (m means) add(figures map[string]float64) {
	for name, value := range figures {
		mean := m[name]
		mean.sum += value
		mean.count++
		m[name] = mean
	}
}

func (m means) merge(other means) {
	for name, theirs := range other {
		mean := m[name]
		mean.sum += theirs.sum
		mean.count += theirs.count
		m[name] = mean
	}
}

// meansOver shares some agents among the cores. The parts are fixed, so the cores change no bit.
func meansOver(agents []int, score func(agent int, figures means)) means {
	const mostParts = 64
	parts := make([]means, min(len(agents), mostParts))
	var scoring sync.WaitGroup
	for i := range parts {
		parts[i] = means{}
		scoring.Go(func() {
			for _, k := range agents[i*len(agents)/len(parts) : (i+1)*len(agents)/len(parts)] {
				score(k, parts[i])
			}
		})
	}
	scoring.Wait()
	all := means{}
	for _, part := range parts {
		all.merge(part)
	}
	return all
}

// withoutDrift returns the estimates as they stand to the task's data, which a drift does not move.
func withoutDrift(finals []proto.Final) []proto.Final {
	finals = slices.Clone(finals)
	for k, final := range finals {
		if len(final.Unshifted) > 0 {
			finals[k].Estimate = final.Unshifted
		}
	}
	return finals
}

// evaluate averages the task's own figures over trials, and over the agents that end up and honest.
func (s *Summary) evaluate(p *planner.Plan, finals []proto.Final) {
	agents := slices.DeleteFunc(measured(p, s.Rounds), func(k int) bool { return len(finals[k].Estimate) == 0 })
	if len(agents) == 0 || p.Problem.Evaluate == nil && p.Problem.Objective == nil {
		return
	}
	finals = withoutDrift(finals)
	figures := meansOver(agents, func(k int, figures means) {
		var w []float64
		for trial := 0; trial < s.Trials && p.Problem.Evaluate != nil; trial++ {
			w = trialOf(finals[k], trial, s.Trials, w)
			figures.add(p.Problem.Evaluate(k, w))
		}
	})
	switch {
	case p.Problem.Objective == nil || p.Subspace == nil:
	case p.Subspace.IsConsensus():
		s.scoreEachEstimate(p, finals, agents, figures)
	default:
		s.scoreProjection(p, finals, agents, figures)
	}
	for name, mean := range figures {
		if s.Evaluation == nil {
			s.Evaluation = map[string]float64{}
		}
		if num.Finite(mean.sum) {
			s.Evaluation[name] = mean.sum / mean.count
		}
	}
}

// measured lists the agents that are up and honest in a round.
func measured(p *planner.Plan, round int) []int {
	state := p.Schedule.At(round)
	return slices.DeleteFunc(num.UpTo(len(p.Agents)), func(k int) bool {
		_, down := slices.BinarySearch(state.Down, k)
		_, lies := slices.BinarySearch(state.Byzantine, k)
		return down || lies
	})
}

// scoreEachEstimate takes the network's objective at each agent's estimate.
func (s *Summary) scoreEachEstimate(p *planner.Plan, finals []proto.Final, agents []int, figures means) {
	counted, work := p.Schedule.Counted(s.Rounds), 0
	for _, agent := range p.Agents {
		work += len(agent.Shard.Values) + workPerCall
	}
	estimates := len(agents) * s.Trials
	scored := min(estimates, max(scoringWork/work, fewestScored))
	if scored < estimates {
		s.Notes = append(s.Notes, fmt.Sprintf("The training figures are means over %d of the %d final estimates, spread evenly over agents and trials.", scored, estimates))
	}
	points := make([][]float64, scored)
	for i := range points {
		points[i] = trialOf(finals[agents[i*len(agents)/scored]], i%s.Trials, s.Trials, nil)
	}
	terms := func(l int, figures means) {
		for _, w := range points {
			figures.add(p.Problem.Objective(l, w))
		}
	}
	whole := meansOver(counted, terms)
	figures.merge(whole)
	if len(counted) < len(p.Agents) {
		whole.merge(meansOver(slices.DeleteFunc(num.UpTo(len(p.Agents)), func(l int) bool {
			_, counts := slices.BinarySearch(counted, l)
			return counts
		}), terms))
		for name, mean := range whole {
			figures[wholePrefix+name] = mean
		}
	}
}

// scoreProjection takes the network's objective at the point of the subspace
// that is nearest to the estimates, since no one agent holds a whole point.
func (s *Summary) scoreProjection(p *planner.Plan, finals []proto.Final, agents []int, figures means) {
	u := p.Subspace
	if len(agents) < len(p.Agents) {
		u = u.Restrict(agents)
	}
	offsets := subspace.Offsets(u.Dims)
	stacked, z := make([]float64, offsets[len(agents)]), make([]float64, u.Dimension())
	for trial := range s.Trials {
		for i, k := range agents {
			trialOf(finals[k], trial, s.Trials, stacked[offsets[i]:])
		}
		u.Reduce(z, stacked)
		u.Expand(stacked, z)
		for i, k := range agents {
			figures.add(p.Problem.Objective(k, stacked[offsets[i]:offsets[i+1]]))
		}
	}
}
