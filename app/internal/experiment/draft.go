package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Draft validates every run of a comparison, one plan at a time. Infeasible
// weights are a finding, unless no run has any others.
func (pl Planner) Draft(ctx context.Context, s Scenario) (*compare.Draft, error) {
	grid, err := s.Grid()
	if err != nil {
		return nil, err
	}
	draft := compare.NewDraft(s.Name, grid)
	draft.Source = s.File
	// Reading is quick and planning may not be, so a mistyped last case is found first.
	if err := pl.eachVariant(draft, grid, func(compare.Run, *scenario.Scenario) error { return nil }); err != nil {
		return nil, err
	}
	add := func(run compare.Run, s *scenario.Scenario) error { return pl.addRun(ctx, draft, run, s) }
	if err := pl.eachVariant(draft, grid, add); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(draft.Runs, func(r compare.Run) bool { return r.Status != compare.Infeasible }) {
		return nil, fmt.Errorf("no run has feasible weights; in %s: %s", format.Quote(draft.RunLabel(0)), draft.Runs[0].Error)
	}
	return draft, nil
}

// eachVariant decodes each run of the grid for visit, and names the run in an error.
func (pl Planner) eachVariant(draft *compare.Draft, grid *scenario.Grid, visit func(compare.Run, *scenario.Scenario) error) error {
	for i := range grid.Runs() {
		v, err := grid.Variant(i)
		run := compare.Run{Setting: compare.Setting{Case: v.Case, Values: v.Values}}
		var s *scenario.Scenario
		if err == nil {
			s, err = pl.Decode(v.Document)
		}
		if err == nil && s.Rounds == scenario.Forever {
			err = s.Locate(section.Errorf("rounds", "the runs of a comparison or a search must end; give a number"))
		}
		if err == nil {
			err = visit(run, s)
		}
		if label := draft.Label(run.Setting); err != nil && label != "" {
			return fmt.Errorf("in %s: %w", format.Quote(label), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (pl Planner) addRun(ctx context.Context, draft *compare.Draft, run compare.Run, s *scenario.Scenario) error {
	run.Seed = s.Seed
	p, err := pl.resolve(ctx, s, planner.Options{})
	if infeasible, ok := errors.AsType[*weights.Infeasible](err); ok {
		run.Status = compare.Infeasible
		run.Error = infeasible.Error()
		return draft.Add(run, s)
	}
	if err != nil {
		return err
	}
	defer p.Close()
	if draft.Plot.X == scenario.PlotSeconds && p.RealPace() == 0 && p.Scenario.Clock != scenario.Simulated {
		return s.Locate(section.Errorf("plot.x", "curves against seconds need clock: simulated, or a pace"))
	}
	run.Small = isSmall(p)
	if err := draft.AddPlan(run, p); err != nil || !pl.TimesRounds {
		return err
	}
	draft.Runs[len(draft.Runs)-1].Summary.Theory.Round, err = p.PredictRoundTime()
	return err
}
