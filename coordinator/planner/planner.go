// Package planner resolves a scenario once: graph, data, subspace, weights and
// optimum. What it refuses is bad input, found before anything starts.
//
// It is not a supported API.
package planner

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/internal/network"
	"github.com/psimesh/psimesh/coordinator/internal/theory"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Plan is what is shipped to the roles, and the truth that it was made from.
type Plan struct {
	plan.Run
	Scenario   *scenario.Scenario // with every default filled in
	Graph      *graph.Graph       // the one that agents run on
	Problem    *learn.Problem
	Subspace   *subspace.Subspace // nil for an autoregression
	Weights    *weights.Matrix
	Properties weights.Properties
	Optimum    [][]float64 // nil where there is none
	Prediction theory.Prediction
	Schedule   *schedule.Schedule

	options     Options
	interrupted func() error     // while it is being made
	model       *theory.Model    // nil where theory does not cover the run
	network     *network.Network // nil where it takes no time
	dims        []int
	turns       [][]graph.Link
	costs       []learn.Cost
}

// Options are the planner's surroundings.
type Options struct {
	Files section.Files
	// MemoryBytes, if set, is what the agents must fit in.
	MemoryBytes int64
	// InMemory says that their frames will cross no broker.
	InMemory bool
	// Stored is the plan of an earlier run of the scenario. Its numbers are used
	// as they are, so that another machine gets the same bits.
	Stored *plan.Run
	// ReplanObserver is for a stored plan of format 1, which lacks what an observer
	// must now be told. Otherwise it goes on as it began, whatever faults were added since.
	ReplanObserver bool
	// Progress, if set, hears of a long search for weights.
	Progress func(iteration int, gap float64)
}

// Make resolves s, and fills in those of its defaults that depend on the rest.
// Errors point at the scenario's lines. Close the plan when done.
func Make(ctx context.Context, s *scenario.Scenario, options Options) (*Plan, error) {
	p := &Plan{Run: plan.Run{Name: s.Name()}, Scenario: s, options: options, interrupted: ctx.Err}
	defer func() { p.interrupted = context.Background().Err }()
	steps := []func() error{
		p.packProgram, p.checkClock, p.buildGraph, p.planTiming, p.countRounds, p.drawStepSizes, p.splitTask, p.chooseStart, p.checkAveraging, p.checkSize, p.buildSubspace,
		func() error { return p.buildWeights(ctx) },
		p.checkStrategy, p.checkExchanges, p.checkAsynchronous, p.checkSequence, p.probeStrategy, p.matchRule, p.stabiliseStrategy, p.packStrategy,
		func() error { return p.predict(ctx) },
		func() error { return p.notePooledFit(ctx) },
		p.planScoring, p.checkGoal, p.planGroups, p.listAgents, p.planFaults, p.planObserver, p.checkSize,
	}
	for _, step := range steps {
		if err := cmp.Or(step(), ctx.Err()); err != nil {
			p.Close()
			return nil, s.Locate(err)
		}
	}
	p.restoreNotes()
	return p, nil
}

// restoreNotes keeps what was said of choices that a stored plan does not make again.
// Some notes speak of the run's length, so those of another length do not hold.
func (p *Plan) restoreNotes() {
	if stored := p.options.Stored; stored != nil && len(stored.Notes) > 0 && stored.Program.SteadyFrom == p.Program.SteadyFrom {
		p.Notes = stored.Notes
	}
}

// Close releases whatever the task and the strategy hold, such as a user's process.
func (p *Plan) Close() {
	// Their work is done, so a failure to close changes no result.
	_ = closeSection(p.Scenario.Task.Value)
	_ = closeSection(p.Scenario.Strategy.Value)
}

func closeSection(value any) error {
	if closer, ok := value.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func (p *Plan) autoregressive() bool {
	_, ok := p.Scenario.Task.Value.(learn.Autoregression)
	return ok
}

func (p *Plan) packProgram() (err error) {
	s, files := p.Scenario, p.options.Files
	if p.autoregressive() {
		options := s.Strategy.Value.Common()
		if s.Given("strategy.step_size") && (options.StepSize != 1 || options.StepSizes.Values != nil) {
			return section.Errorf("strategy.step_size", "the %s task adds its noise with a step size of 1; leave this key out", s.Task.Kind)
		}
		options.StepSize = 1
	}
	p.Program = plan.Program{Seed: s.Seed, Trials: s.Trials}
	if p.Program.Task, err = s.Task.Pack(files); err != nil {
		return section.Within("task", err)
	}
	if err := p.packStrategy(); err != nil {
		return err
	}
	if exchanges := learn.Exchanges(s.Strategy.Value); exchanges < 1 || exchanges > learn.MaxExchanges {
		return section.Errorf("strategy", "it asks for %d exchanges in a round, and may have 1 to %d", exchanges, learn.MaxExchanges)
	}
	if s.Compression.Kind != "" {
		p.Program.Compression, err = s.Compression.Pack(files)
	}
	return section.Within("compression", err)
}

func (p *Plan) buildGraph() (err error) {
	s := p.Scenario
	setting := graph.Setting{Seed: s.Seed, Files: p.options.Files}
	if series, ok := s.Task.Value.(learn.Measurer); ok {
		setting.Measured, err = series.Measured(setting.Files)
		if err == nil && !s.Given("rounds") {
			var rounds int
			rounds, err = series.Rounds(setting.Files)
			s.Rounds = scenario.Rounds(rounds)
		}
		if err != nil {
			return section.Within("task", err)
		}
	}
	if p.Graph, err = graph.Build(s.Graph.Value, setting); err != nil {
		return section.Within("graph", err)
	}
	p.turns = p.Graph.Turns
	p.Program.Peers = graph.Peers(s.Graph.Value)
	p.Names = p.Graph.Names
	p.Notes = append(p.Notes, p.Graph.Notes...)
	if stored := p.options.Stored; stored != nil && !slices.Equal(stored.Names, p.Names) {
		return section.Errorf("graph", "its agents are not those of the stored plan; was the run folder edited?")
	}
	return section.Within("groups", s.Groups.Check(p.Names))
}

func (p *Plan) splitTask() (err error) {
	s := p.Scenario
	setting := learn.Setting{
		Seed: s.Seed, Rounds: int(s.Rounds), Names: p.Names, Neighbours: p.Graph.Neighbours, Files: p.options.Files,
	}
	p.Problem, err = s.Task.Value.Split(setting)
	if err != nil {
		return section.Within("task", err)
	}
	if len(p.Problem.Shards) != len(p.Names) {
		return section.Errorf("task", "it made %d shards for %d agents", len(p.Problem.Shards), len(p.Names))
	}
	p.Notes = append(p.Notes, p.Problem.Notes...)
	if p.Problem.Cargo != nil {
		p.Program.Task.Cargo = p.Problem.Cargo
	}
	if err := p.readStarts(setting); err != nil {
		return err
	}
	for k, shard := range p.Problem.Shards {
		if shard.Dim < 1 || shard.Target != nil && len(shard.Target) != shard.Dim {
			return section.Errorf("task", "agent %q has the size %d and a target of size %d", p.Names[k], shard.Dim, len(shard.Target))
		}
		risk, err := s.Task.Value.Cost(shard)
		if err != nil {
			return section.Errorf("task", "agent %q: %w", p.Names[k], err)
		}
		p.dims = append(p.dims, shard.Dim)
		p.costs = append(p.costs, risk)
	}
	return nil
}

func (p *Plan) listAgents() error {
	p.Program.Agents = len(p.Names)
	if stored := p.options.Stored; stored != nil {
		p.Agents, p.Scale = stored.Agents, stored.Scale
		return nil
	}
	p.Agents = make([]plan.Agent, len(p.Names))
	for k, neighbours := range p.Graph.Neighbours {
		a := &p.Agents[k]
		a.Index = k
		a.Shard = p.Problem.Shards[k]
		a.Row = p.Weights.Rows[k]
		a.Neighbours, a.NeighbourDims = neighbours, make([]int, len(neighbours))
		for i, l := range neighbours {
			a.NeighbourDims[i] = p.dims[l]
			if p.Graph.Directed && !p.Graph.Hears(l, k) {
				a.OneWay = append(a.OneWay, l)
				p.Agents[l].Listeners = append(p.Agents[l].Listeners, k)
			}
		}
		if p.network != nil {
			a.Device = p.network.Devices[k]
			a.Channels = p.network.Channels[k]
		}
		if p.Optimum != nil {
			a.Optimum = p.Optimum[k]
		}
		for _, v := range a.Optimum {
			p.Scale += v * v / float64(len(p.Names))
		}
	}
	p.listTurns()
	return nil
}

func (p *Plan) planFaults() (err error) {
	s := p.Scenario
	setting := schedule.Setting{
		Seed: s.Seed, Rounds: int(s.Rounds), Trials: s.Trials, Pace: time.Duration(s.Pace), Deadline: time.Duration(s.Deadline),
		Graph: p.Graph, Subspace: p.Subspace, Rule: s.Weights.Value, Weights: p.Weights, Properties: p.Properties,
		Costs: p.costs, Optimum: p.Optimum, Strategy: s.Strategy.Value, Faults: s.Faults, Coping: s.Coping,
		Averages: p.averages(), Groups: s.Groups, Files: p.options.Files,
	}
	p.setFaultTiming(&setting)
	if p.Schedule, err = schedule.New(setting); err != nil {
		return err
	}
	rounds := p.Schedule.Rounds()
	s.Rounds, s.Duration = scenario.Rounds(rounds), nil
	if rounds > 0 {
		p.Program.SteadyFrom = rounds - max(rounds/5, 1) + 1
	}
	p.Schedule.Install(&p.Program)
	_, s.Faults = p.Schedule.Describe() // with agents for hosts
	return nil
}

// WithLiveFaults returns a copy whose scenario has the faults as they stand now. A plan itself does not change.
func (p *Plan) WithLiveFaults() *Plan {
	copied, s := *p, *p.Scenario
	_, s.Faults = p.Schedule.Describe()
	copied.Scenario = &s
	return &copied
}
