package estimate_test

import (
	"context"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// makePlan plans a scenario with some overrides.
func makePlan(text string, files testkit.Files, overrides ...string) (*planner.Plan, error) {
	document, err := scenario.Read(strings.NewReader(text), "test.yaml")
	if err != nil {
		return nil, err
	}
	for _, override := range overrides {
		if err := document.Set("--set", override); err != nil {
			return nil, err
		}
	}
	s, err := document.Decode(agent.AllKinds(agent.Kinds{}, false))
	if err != nil {
		return nil, err
	}
	return planner.Make(context.Background(), s, planner.Options{Files: files})
}

// runAgents steps the real agents through a plan, and returns a tomograph that has seen their taps.
func runAgents(p *planner.Plan) (*estimate.Tomograph, error) {
	tomograph, err := estimate.NewTomograph(*p.Observer)
	if err != nil {
		return nil, err
	}
	rounds := int(p.Scenario.Rounds)
	var amendments []plan.Amendment
	err = p.Schedule.Each(context.Background(), rounds, func(batch schedule.Batch) error {
		amendments = append(amendments, batch.Amendments...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	program, err := node.Unpack(p.Program, agent.AllKinds(agent.Kinds{}, false))
	if err != nil {
		return nil, err
	}
	nodes := make([]*node.Node, len(p.Agents))
	for k, spec := range p.Agents {
		if nodes[k], err = node.New(program, spec); err != nil {
			return nil, err
		}
	}
	psi, w := make([][]float64, len(p.Observer.Agents)), make([][]float64, len(p.Observer.Agents))
	for round := 1; round <= rounds; round++ {
		for ; len(amendments) > 0 && amendments[0].Round == round; amendments = amendments[1:] {
			for _, change := range amendments[0].Changes {
				nodes[change.Agent].Amend(change)
			}
		}
		for step := range program.Exchanges {
			if err := exchange(nodes, p.Agents, plan.Exchange{Round: round, Step: step}); err != nil {
				return nil, err
			}
		}
		for tap, k := range p.Observer.Agents {
			psi[tap], w[tap] = nodes[k].Psi(), nodes[k].Estimate().V
		}
		tomograph.Add(round, psi, w)
	}
	return tomograph, program.Close()
}

func exchange(nodes []*node.Node, specs []plan.Agent, at plan.Exchange) error {
	frames := make([][]byte, len(nodes))
	for k, n := range nodes {
		frame, err := n.Send(at)
		if err != nil {
			return err
		}
		frames[k] = frame[proto.HeaderSize:]
	}
	for k, n := range nodes {
		if err := n.Combine(at, frames, specs[k].Neighbours); err != nil {
			return err
		}
	}
	return nil
}

func scorePlan(p *planner.Plan, r *estimate.Result) *score.Report {
	return score.Tomography(r, *p.Observer, p.TrueWeights(int(p.Scenario.Rounds)))
}

// observeScenario runs a scenario that must work.
func observeScenario(t *testing.T, text string, overrides ...string) *score.Report {
	t.Helper()
	p, err := makePlan(text, testkit.Files{}, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	tomograph, err := runAgents(p)
	if err != nil {
		t.Fatal(err)
	}
	return scorePlan(p, tomograph.Result())
}
