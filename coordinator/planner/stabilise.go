package planner

import (
	"encoding/json"
	"fmt"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/proto/plan"
)

// stabiliseStrategy settles the keys that suit a strategy to its weights. An earlier run keeps the choices that it made.
func (p *Plan) stabiliseStrategy() error {
	if p.options.Stored == nil && p.Subspace != nil {
		p.chooseLaziness()
		p.chooseGain()
	}
	return p.chooseSums()
}

func (p *Plan) chooseLaziness() {
	s := p.Scenario
	laziness := strategy.LazinessOf(s.Strategy.Value)
	if !laziness.Undecided() || p.Properties.Lowest >= strategy.LowestStableEigenvalue {
		return
	}
	// That dgd fails on weights with which diffusion works is a result that users set out to show.
	if _, plain := s.Strategy.Value.(*strategy.DGD); plain && s.Given("weights") {
		p.Notes = append(p.Notes, fmt.Sprintf("The weights have an eigenvalue of %.2f, so dgd may be unstable; strategy.lazy: always uses (I + A)/2.", p.Properties.Lowest))
		return
	}
	laziness.Lazy = strategy.LazyAlways
	p.Notes = append(p.Notes, fmt.Sprintf("The weights have an eigenvalue of %.2f, so %s combines with (I + A)/2 to stay stable.", p.Properties.Lowest, s.Strategy.Kind))
}

// chooseGain slows exact diffusion's corrections on a sequence of graphs. One that
// acts for every round of a link's absence would otherwise overshoot, and resonate.
func (p *Plan) chooseGain() {
	exact, ok := p.Scenario.Strategy.Value.(*strategy.ExactDiffusion)
	if !ok || exact.Gain != 0 {
		return
	}
	present := 1.0
	for _, choice := range p.Scenario.Faults {
		if varying, ok := choice.Value.(*fault.TimeVarying); ok && varying.Probability < 1 {
			present *= (1 - varying.Probability) / float64(max(varying.Turns, 1))
		}
	}
	if present < 1 {
		exact.Gain = present / 2
		p.Notes = append(p.Notes, fmt.Sprintf("Links come and go, so exact-diffusion corrects with a gain of %.3g to stay stable.", exact.Gain))
	}
}

// chooseSums has push-sum survive the loss and delay that a scenario asks for.
// Running sums would lose mass whenever the weights are repaired, where plain ones do not.
func (p *Plan) chooseSums() error {
	s := p.Scenario
	push, ok := s.Strategy.Value.(*strategy.PushSum)
	if !ok || push.Sums != "" || s.Compression.Kind != "" {
		return nil
	}
	if stored := p.options.Stored; stored != nil {
		var chosen strategy.PushSum
		err := json.Unmarshal(stored.Program.Strategy.JSON, &chosen)
		push.Sums = chosen.Sums
		return err
	}
	stale := p.Program.Timing.Mode == plan.Deadline
	for _, f := range p.plainFaults() {
		if _, outage := f.(fault.Outage); outage {
			return nil
		}
		stale = stale || f.Disturbs() == learn.Staleness
	}
	if stale {
		push.Sums = strategy.RunningSums
	}
	return nil
}

// plainFaults lists the scenario's faults, with its episodes in place of each script.
func (p *Plan) plainFaults() (faults []fault.Fault) {
	for _, choice := range p.Scenario.Faults {
		script, ok := choice.Value.(fault.Script)
		if !ok {
			faults = append(faults, choice.Value)
			continue
		}
		episodes, _ := script.Episodes(p.options.Files) // the schedule says what is wrong with it
		for _, episode := range episodes {
			faults = append(faults, episode.Fault.Value)
		}
	}
	return faults
}
