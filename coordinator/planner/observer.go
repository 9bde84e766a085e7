package planner

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/coordinator/scenario"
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
	if !slices.Contains(estimate.Names(), o.Estimator) {
		return nil, section.Within("estimator", section.Unknown("estimator", o.Estimator, estimate.Names()))
	}
	if o.FromRound == 0 {
		o.FromRound = p.Prediction.SettleRounds + 1
		if p.Prediction.SettleRounds == 0 {
			o.FromRound = int(p.Scenario.Rounds)/2 + 1 // nothing is known of the transient
		}
	}
	observer := &plan.Observer{
		Agents: agents, Trials: p.Scenario.Trials, Taps: o.Taps, Estimator: o.Estimator, FromRound: o.FromRound, Level: o.Level,
		Blocks: p.Weights.Blocks(), Directed: p.Graph.Directed,
		Autoregressive: p.autoregressive() && p.plainDiffusion(), Adapts: p.plainDiffusion(),
	}
	for _, k := range agents {
		observer.Names, observer.Dims = append(observer.Names, p.Names[k]), append(observer.Dims, p.dims[k])
	}
	return observer, estimate.Check(*observer)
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
