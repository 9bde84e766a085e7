package experiment

import (
	"context"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
)

// Run plans the scenario of one run and carries it out. Its results go to the
// folder out or, if that is empty, to a new one under runs/. An error means that
// the run did not begin: how it went is in the summary, for [Judge].
func (r *Runner) Run(ctx context.Context, s Scenario, out string) (*result.Summary, error) {
	return r.run(ctx, launch.Experiment{Command: r.Command}, s, out)
}

// run is Run with the options of x.
func (r *Runner) run(ctx context.Context, x launch.Experiment, s Scenario, out string) (*result.Summary, error) {
	p, err := r.planner().Plan(ctx, s.Document)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	x.Plan = p
	return r.runInNewFolder(ctx, x, s.File, out)
}

// runInNewFolder makes the folder no more public than the scenario's file, if there is one.
func (r *Runner) runInNewFolder(ctx context.Context, x launch.Experiment, scenarioFile, out string) (*result.Summary, error) {
	if err := r.start(ctx, x.Plan); err != nil {
		return nil, err
	}
	folder, err := result.Create(out, x.Plan.Scenario.Name())
	if err != nil {
		return nil, err
	}
	defer folder.Close() //nolint:errcheck // the results are written by then
	if scenarioFile != "" {
		if err := folder.Restrict(scenarioFile); err != nil {
			return nil, mark(ErrFailed, err)
		}
	}
	if err := result.WriteCommand(folder.Dir, x.Command); err != nil {
		return nil, mark(ErrFailed, err)
	}
	if err := folder.WritePlan(x.Plan); err != nil {
		return nil, mark(ErrFailed, err)
	}
	x.Folder = folder
	return r.execute(ctx, x), nil
}
