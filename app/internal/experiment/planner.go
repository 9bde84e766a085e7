package experiment

import (
	"context"
	"path/filepath"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/machine"
)

// Planner turns scenarios into plans.
type Planner struct {
	Kinds agent.Kinds
	// RemoteHosts says that the agents will not be on this machine. Each host is judged by its own memory as it joins.
	RemoteHosts bool
	// InMemory says that they will be on the memory transport, and so need less.
	InMemory bool
	// TimesRounds has a draft predict the time of each run's rounds, which takes a dry run.
	TimesRounds bool
	// Progress, if set, hears of a long search for weights.
	Progress func(iteration int, gap float64)
}

// Plan reads and resolves the scenario of one run. Close the plan when done.
func (pl Planner) Plan(ctx context.Context, d *scenario.Document) (*planner.Plan, error) {
	s, err := pl.Decode(d)
	if err != nil {
		return nil, err
	}
	return pl.resolve(ctx, s, planner.Options{})
}

// Decode reads the scenario of one run, and opens none of its files.
func (pl Planner) Decode(d *scenario.Document) (*scenario.Scenario, error) {
	s, err := d.Decode(pl.Kinds)
	if err != nil {
		return nil, err
	}
	return s, s.Locate(result.CheckExpectations(s))
}

// resolve plans s, with any options for a stored run.
func (pl Planner) resolve(ctx context.Context, s *scenario.Scenario, options planner.Options) (*planner.Plan, error) {
	options.Files = scenario.Disk{}
	options.Progress = pl.Progress
	options.InMemory = pl.InMemory
	if !pl.RemoteHosts {
		options.MemoryBytes = machine.Memory()
	}
	return planner.Make(ctx, s, options)
}

// endless as minRounds asks for a plan without end.
const endless = -1

// planStored takes up the scenario and the plan of a run folder, unless it was edited.
// The plan has at least minRounds, even if the scenario has been shortened.
func (pl Planner) planStored(ctx context.Context, dir string, minRounds int) (*planner.Plan, error) {
	d, err := scenario.Open(filepath.Join(dir, result.ScenarioFile))
	if err != nil {
		return nil, err
	}
	recorded, err := result.CheckEdits(dir)
	if err != nil {
		return nil, err
	}
	stored, err := result.ReadPlan(dir)
	if err != nil {
		return nil, err
	}
	d.Name = stored.Name
	s, err := pl.Decode(d)
	if err != nil {
		return nil, err
	}
	if !recorded {
		s.MigrateFormat1()
	}
	if minRounds == endless {
		s.Rounds = scenario.Forever
	} else if s.Rounds != scenario.Forever && int(s.Rounds) < minRounds {
		s.Rounds = scenario.Rounds(minRounds)
	}
	p, err := pl.resolve(ctx, s, planner.Options{Stored: stored, ReplanObserver: !recorded})
	if recorded {
		return p, err
	}
	if err != nil {
		return nil, explainMisreading(dir, s, err)
	}
	if err := checkAgainstPlan(ctx, dir, p, stored); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// HostMemory returns the bytes that the agents from first up to end need, with their data.
func HostMemory(p *planner.Plan, first, end int) int64 {
	need := p.Memory(first, end)
	for _, agent := range p.Agents[first:end] {
		need += 8 * int64(len(agent.Shard.Values)+len(agent.Shard.HeldOut))
	}
	return need
}
