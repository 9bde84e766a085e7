package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

const defaultTaps = 20

func (p *Plan) planObserver() (err error) {
	o := p.Scenario.Observer
	if o == nil {
		return nil
	}
	if p.Observer, err = p.PlanObserver(o); err != nil {
		return section.Within("observer", err)
	}
	if stored := p.options.Stored; stored != nil && stored.Observer != nil && !p.options.ReplanObserver {
		p.Observer = stored.Observer
	}
	if o.Record != "" && p.Scenario.Rounds == scenario.Forever {
		return section.Errorf("observer.record", "a run without an end would fill the disk; set rounds, or use `psimesh observe --record`")
	}
	for _, k := range p.Observer.Agents {
		p.Agents[k].Tapped = true
	}
	if rounds := p.Scenario.Rounds; rounds != scenario.Forever && o.FromRound > int(rounds) {
		p.Notes = append(p.Notes, fmt.Sprintf(
			"The observer starts at round %d, after the run's end. Run longer, or set strategy.start to optimum.", o.FromRound))
	}
	return nil
}

// PlanObserver fills in the defaults of o, and returns all that it may know.
func (p *Plan) PlanObserver(o *scenario.Observer) (*plan.Observer, error) {
	agents, err := p.chooseTaps(&o.Agents)
	if err != nil {
		return nil, section.Within("agents", err)
	}
	if o.FromRound == 0 {
		o.FromRound = p.defaultFromRound()
	}
	observer := &plan.Observer{
		Agents: agents, Trials: p.Scenario.Trials, Taps: o.Taps, Estimator: o.Estimator, FromRound: o.FromRound, Level: o.Level,
		Window: o.Window, Record: o.Record != "", Complete: len(agents) == len(p.Names),
		Unsettled: o.FromRound <= p.Prediction.SettleRounds/4,
		Blocks:    p.Weights.Blocks(), Directed: p.Graph.Directed,
	}
	p.describeAgents(observer)
	p.describeFaults(observer)
	for _, k := range agents {
		observer.Names = append(observer.Names, p.Names[k])
		observer.Dims = append(observer.Dims, p.dims[k])
	}
	return observer, estimate.Check(*observer)
}

// defaultFromRound waits out the transient. Where that is unknown, or would leave
// next to nothing, it takes the run's second half.
func (p *Plan) defaultFromRound() int {
	const guess = 1000
	settle, rounds := p.Prediction.SettleRounds, int(p.Scenario.Rounds)
	switch {
	case p.Scenario.Rounds == scenario.Forever:
		return cmp.Or(settle, guess) + 1
	case settle == 0 || settle > rounds-rounds/10:
		return rounds/2 + 1
	}
	return settle + 1
}

// TrueWeights returns the weights to score the observer against, in a run that
// reached the given round. A link that was cut all the while it looked is none.
func (p *Plan) TrueWeights(last int) *weights.Matrix {
	from := p.Observer.FromRound
	states := []schedule.State{p.Schedule.At(from)}
	if len(states[0].Cut)+len(states[0].Down) == 0 || p.Weights.Blocks() {
		return p.Weights
	}
	// Links come back as a fault ends or, under faults such as churn, at any time.
	for _, w := range p.Schedule.Stretches(last) {
		if w.To >= from && w.To < last {
			states = append(states, p.Schedule.At(w.To+1))
		}
	}
	// The strides are drawn, so that no periodic fault is always met in the same phase.
	const looks = 100
	strides := random.NewKey(0, "looks").Rand()
	for round := from + 1; round <= last; round += 1 + strides.IntN(1+2*(last-from)/looks) {
		states = append(states, p.Schedule.At(round))
	}
	// A repair of such weights gives up both directions of a link that is cut in one.
	paired := (p.Properties.Symmetric || p.Properties.Reversible) && p.Subspace != nil && !p.pushesMass() && p.Scenario.Coping.Repair != fault.Off &&
		!p.IgnoresWeights() && !p.Weights.Learnt
	truth := *p.Weights
	truth.Rows = slices.Clone(truth.Rows)
	for _, k := range p.Observer.Agents {
		truth.Rows[k].Values = slices.Clone(truth.Rows[k].Values)
		for i, l := range truth.Graph.Neighbours[k] {
			inUse := func(s schedule.State) bool {
				down := slices.Contains(s.Down, k) || slices.Contains(s.Down, l)
				cut := slices.Contains(s.Cut, fault.Link{From: l, To: k}) || paired && slices.Contains(s.Cut, fault.Link{From: k, To: l})
				return !down && !cut
			}
			if !slices.ContainsFunc(states, inUse) {
				truth.Rows[k].Values[1+i] = 0
			}
		}
	}
	return &truth
}

func (p *Plan) chooseTaps(taps *scenario.Taps) ([]int, error) {
	var agents []int
	for i, name := range taps.Names {
		k, err := p.Graph.Index(name)
		if err == nil && slices.Contains(agents, k) {
			err = fmt.Errorf("agent %q is listed twice", name)
		}
		if err != nil {
			return nil, section.Within(strconv.Itoa(i), err)
		}
		agents = append(agents, k)
	}
	if n := len(p.Names); agents == nil {
		switch {
		case n < 2:
			return nil, errors.New("one agent alone has no links to find")
		case taps.Count == 0:
			taps.Count = min(n, defaultTaps)
		case taps.Count > n && taps.Count != scenario.AllAgents:
			return nil, fmt.Errorf("cannot tap %d agents in a graph of %d", taps.Count, n)
		}
		agents = random.NewKey(p.Scenario.Seed, "taps").Rand().Perm(n)[:min(taps.Count, n)]
	}
	slices.Sort(agents)
	return agents, nil
}
