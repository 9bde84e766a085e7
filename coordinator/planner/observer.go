package planner

import (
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
		o.FromRound = p.Prediction.SettleRounds + 1
		if p.Prediction.SettleRounds == 0 {
			o.FromRound = int(p.Scenario.Rounds)/2 + 1 // nothing is known of the transient
		}
	}
	observer := &plan.Observer{
		Agents: agents, Trials: p.Scenario.Trials, Taps: o.Taps, Estimator: o.Estimator, FromRound: o.FromRound, Level: o.Level,
		Window: o.Window, Record: o.Record != "", Complete: len(agents) == len(p.Names),
		Blocks: p.Weights.Blocks(), Directed: p.Graph.Directed,
		Autoregressive: p.autoregressive() && p.plainDiffusion(),
		Adapts:         p.Scenario.Strategy.Kind == "atc" && p.Scenario.Compression.Kind == "",
	}
	for _, k := range agents {
		observer.Names, observer.Dims = append(observer.Names, p.Names[k]), append(observer.Dims, p.dims[k])
	}
	return observer, estimate.Check(*observer)
}

// TrueWeights returns the weights to score the observer against, in a run that
// reached the given round. A link that was cut all the while it looked is none.
func (p *Plan) TrueWeights(last int) *weights.Matrix {
	// A link can only come back as a fault ends.
	from := p.Observer.FromRound
	states := []schedule.State{p.Schedule.At(from)}
	for _, w := range p.Schedule.List() {
		if w.To >= from && w.To < last {
			states = append(states, p.Schedule.At(w.To+1))
		}
	}
	if len(states[0].Cut)+len(states[0].Down) == 0 || p.Weights.Blocks() {
		return p.Weights
	}
	truth := *p.Weights
	truth.Rows = slices.Clone(truth.Rows)
	for _, k := range p.Observer.Agents {
		truth.Rows[k].Values = slices.Clone(truth.Rows[k].Values)
		for i, l := range truth.Graph.Neighbours[k] {
			if !slices.ContainsFunc(states, func(s schedule.State) bool {
				return !slices.Contains(s.Down, k) && !slices.Contains(s.Down, l) && !slices.Contains(s.Cut, fault.Link{From: l, To: k})
			}) {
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
